// Finding out which nodes cleat can serve, by lowering them all with no device.
#pragma once

#include "onnxruntime/program/graph.hpp"

namespace cleat::onnx {

struct NodeSupport {
    /// Why the node cannot be served, or nothing if it can.
    std::optional<std::string> refusal;
    /// Whether it needs a kernel, and is not just a view or arithmetic on shapes.
    bool computes = false;
};

/// One for each node. Where the model leaves sizes or ranks open, a node is supported if cleat serves it at any that
/// suit it.
std::vector<NodeSupport> check_support(const Graph& graph, const Initializers& initializers,
                                       std::size_t max_allocation);

} // namespace cleat::onnx
