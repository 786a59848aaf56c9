// Lowering a graph for one set of inputs, up to the nodes whose shapes depend on what the device has yet to compute.
#pragma once

#include "onnxruntime/program/program.hpp"

#include <cleat/math.hpp>

namespace cleat::onnx {

/// How a graph's operands are shared between a program and the rest.
struct Handover {
    /// Among the graph's outputs.
    std::vector<std::size_t> own_outputs, rest_outputs;
    /// The inputs of the rest are some of the graph's, then what the program carries over, and then what the host has
    /// worked out from the shapes.
    std::vector<std::size_t> passed;
    std::vector<TensorInfo> carried;
    std::vector<TensorAttribute> folded;
};

struct Cut {
    Program program;
    /// It has no outputs if the program does all the work.
    Graph rest;
    Handover handover;
};

Cut cut(const Graph& graph, std::span<const HostTensor> inputs, Math math);

} // namespace cleat::onnx
