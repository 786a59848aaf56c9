// ONNX Runtime's graphs and tensors as the provider's own.
#pragma once

#include "onnxruntime/plugin/ort.hpp"
#include "onnxruntime/program/graph.hpp"

namespace cleat::onnx {

struct Model {
    /// Its nodes are in the order of `GetNodes`. It has no inputs or outputs yet.
    Graph graph;
    Initializers initializers;
};

Model read_model(Ort::ConstGraph graph);

std::vector<std::string> names_of(const std::vector<Ort::ConstValueInfo>& values);

/// Nothing if cleat lacks its type.
std::optional<HostTensor> read_tensor(Ort::ConstValue value);

} // namespace cleat::onnx
