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

/// One for each node. Sizes that the model leaves open are filled in by example.
std::vector<NodeSupport> check_support(const Graph& graph, const Initializers& initializers,
                                       std::size_t max_allocation);

} // namespace cleat::onnx
