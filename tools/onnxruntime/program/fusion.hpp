#pragma once

#include "onnxruntime/program/program.hpp"

namespace cleat::onnx {

/// Folds activations, biases, residuals and scales into the calls before them, and has a call between dequantizations
/// and a quantization work on the integers. `validate` judges each. The calls that this replaces are left unread.
void fuse(Program& program);

} // namespace cleat::onnx
