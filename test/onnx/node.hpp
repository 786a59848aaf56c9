// ONNX's test vectors, free of protobuf.
#pragma once

#include "reference/array.hpp"

#include <map>
#include <optional>
#include <string>

namespace cleat::test {

/// A model of one node, with its inputs and the outputs it should give.
struct Node {
    std::string folder;
    std::string type;
    std::int64_t opset = 0;
    /// A number is a list of one, and a tensor is its elements.
    std::map<std::string, std::vector<double>> numbers;
    std::map<std::string, std::string> texts;
    std::vector<std::optional<HostTensor>> inputs, outputs;

    static constexpr std::size_t no_input = SIZE_MAX;

    /// Empty if the input is absent.
    [[nodiscard]] std::vector<double> input_values(std::size_t input) const;
    /// An attribute, or else the input that took its place in later opsets. Empty if there is neither.
    [[nodiscard]] std::vector<double> parameter(const std::string& name, std::size_t input = no_input) const;
};

/// The vectors for one type of node whose tensors all have types of ours, from `CLEAT_ONNX_DATA` or the system's copy.
[[nodiscard]] std::vector<Node> load_nodes(std::string_view type);

} // namespace cleat::test
