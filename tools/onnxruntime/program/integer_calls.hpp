// ONNX spells a quantized operator as a real one between dequantizations and a quantization. These undo that.
#pragma once

#include "onnxruntime/program/program.hpp"

namespace cleat::onnx {

/// Whether it turns real values into integers of one scale.
bool is_quantization(const Call& call);

/// The same view of the quantized tensor that `value` was dequantized from, if it was.
std::optional<Value> integers_behind(const Program& program, const Value& value);

/// The call on the integers behind its inputs, if they all have some and the operator computes on their real values.
std::optional<Call> on_integers(const Program& program, Call call);

} // namespace cleat::onnx
