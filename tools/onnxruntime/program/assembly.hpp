#pragma once

#include "onnxruntime/program/program.hpp"

namespace cleat::onnx {

/// The slot of an input, a literal or an output. That of an input is the same at every shape.
inline Slot slot_of(std::size_t storage) { return Slot{"tensor"}[storage]; }

/// One Sequence of the calls that lead to an output. It has slots only for the inputs and literals that they read.
Operator assemble(const Context& context, const std::string& name, const Program& program);

} // namespace cleat::onnx
