// ONNX Runtime's graphs and tensors as the provider's own.
#pragma once

#include "onnxruntime/plugin/ort.hpp"
#include "onnxruntime/program/graph.hpp"

namespace cleat::onnx {

struct Model {
    /// Its nodes keep their order. It has no inputs or outputs yet.
    Graph graph;
    Initializers initializers;
};

Model read_nodes(const std::vector<Ort::ConstNode>& nodes);

std::vector<std::string> names_of(const std::vector<Ort::ConstValueInfo>& values);

/// Nothing if cleat lacks its type.
std::optional<HostTensor> read_tensor(Ort::ConstValue value);

} // namespace cleat::onnx
