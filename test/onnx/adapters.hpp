// Each adapter rewrites a node until its inputs, outputs and attributes are ours in all but name, and returns false if
// they cannot be. It gives the case any descriptor that is more than a shape and a type.
#pragma once

#include "onnx/node.hpp"
#include "support/case.hpp"

namespace cleat::test::adapt {

using Adapter = bool (*)(Node&, Case&);

bool as_it_is(Node&, Case&);
bool arithmetic(Node&, Case&);
bool clip(Node&, Case&);
bool constant_of_shape(Node&, Case&);
bool gemm(Node&, Case&);
bool layer_normalization(Node&, Case&);
bool pad(Node&, Case&);
bool prelu(Node&, Case&);
bool reduce(Node&, Case&);
bool resize(Node&, Case&);
bool softmax(Node&, Case&);
bool upsample(Node&, Case&);

// Sliding windows.
bool windowed(Node&, Case&);
bool conv_transpose(Node&, Case&);

// Views.
bool expand(Node&, Case&);
bool slice(Node&, Case&);
bool lstm(Node&, Case&);

// Scales and zero points, which are inputs to ONNX and part of a descriptor to us.
bool quantize(Node&, Case&);
bool dequantize(Node&, Case&);
bool integer_product(Node&, Case&);
bool qlinear_product(Node&, Case&);

} // namespace cleat::test::adapt
