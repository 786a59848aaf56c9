#pragma once

#include "onnxruntime/program/graph.hpp"

namespace cleat::onnx {

/// Finds the layer norms, GELUs and SiLUs that an exporter has spelled out, and makes each one node. The nodes that
/// they replace stay, for any other readers.
void fuse_patterns(Graph& graph, const Initializers& initializers);

} // namespace cleat::onnx
