// Which nodes the provider takes, and in which subgraphs.
#pragma once

#include "onnxruntime/program/graph.hpp"

namespace cleat::onnx {

struct Claims {
    /// Indices of nodes. No path leaves a subgraph and comes back to it.
    std::vector<std::vector<std::size_t>> subgraphs;
    /// The other nodes, each with the reason.
    std::map<std::size_t, std::string> declined;
};

/// For a device whose buffers have at most `max_allocation` bytes.
Claims claim(const Graph& graph, const Initializers& initializers, std::size_t max_allocation);

} // namespace cleat::onnx
