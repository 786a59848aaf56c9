// An ONNX graph as plain data, which outlives ONNX Runtime's own.
#pragma once

#include <cleat/tensor_info.hpp>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

namespace cleat::onnx {

/// A dense tensor in host memory that is someone else's. `data` is null where only its descriptor is known.
struct HostTensor {
    TensorInfo info;
    const std::byte* data = nullptr;
    /// It is an input that has the memory of an output, which the run updates in place.
    bool is_state = false;

    [[nodiscard]] std::span<const std::byte> bytes() const { return {data, data != nullptr ? info.bytes() : 0}; }
};

struct TensorAttribute {
    TensorInfo info;
    std::vector<std::byte> bytes;
};

/// Nothing stands for a kind that no rule reads, such as a graph.
using Attribute = std::variant<std::monostate, std::int64_t, float, std::string, Dims, std::vector<float>,
                               std::vector<std::string>, TensorAttribute>;

struct Node {
    std::string name;
    /// With its domain in front, unless that is ONNX's own: `Conv`, `com.microsoft.QGemm`.
    std::string type;
    /// The opset in which the operator last changed.
    int version = 0;
    /// An empty name is an operand that is left out.
    std::vector<std::string> inputs{}, outputs{};
    /// What the bodies of a control-flow node read from around it.
    std::vector<std::string> implicit_inputs{};
    std::map<std::string, Attribute, std::less<>> attributes{};
    /// Another provider that has claimed it already, if any.
    std::string provider{};
};

/// As messages name it.
inline std::string label_of(const Node& node) { return node.name + " (" + node.type + ")"; }

/// What the model says of a value.
struct Declared {
    /// Nothing if it is not a tensor of one of cleat's types. A bool is a u8.
    std::optional<DataType> type;
    /// Nothing if even the rank is unknown. A size that varies is negative.
    std::optional<Dims> shape;
    bool is_bool = false;
};

struct Graph {
    /// Each after those that it reads from.
    std::vector<Node> nodes;
    std::vector<std::string> inputs, outputs;
    std::unordered_map<std::string, Declared> values;
};

/// The constant initializers, by name. ONNX Runtime lends their memory for one call.
using Initializers = std::unordered_map<std::string, HostTensor>;

} // namespace cleat::onnx
