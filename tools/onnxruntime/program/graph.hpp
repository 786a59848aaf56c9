// An ONNX graph as plain data, which outlives ONNX Runtime's own.
#pragma once

#include <cleat/tensor_info.hpp>
#include <cleat/tensor_pack.hpp>

#include <algorithm>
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
    /// Where an earlier stage has left it, in place of `data`.
    Tensor on_device{};

    [[nodiscard]] std::span<const std::byte> bytes() const { return {data, data != nullptr ? info.bytes() : 0}; }
};

struct TensorAttribute {
    TensorInfo info;
    std::vector<std::byte> bytes;
};

/// Nothing stands for a kind that no rule reads, such as the body of a loop.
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
    /// Of an If: what it does if its condition holds, and otherwise. Each ends by writing the node's outputs, and its
    /// other values have names of their own.
    std::vector<std::vector<Node>> branches{};
};

/// An attribute of our own, of a GroupQueryAttention whose `seqlens_k` the host checks before each run.
inline constexpr const char* lengths_fit_cache = "#lengths_fit_cache";

/// As messages name it.
inline std::string label_of(const Node& node) { return node.name + " (" + node.type + ")"; }

/// What the model says of a value.
struct Declared {
    /// Nothing if it is not a tensor of one of cleat's types. A bool is a u8.
    std::optional<DataType> type;
    /// Nothing if even the rank is unknown. A size that varies is negative.
    std::optional<Dims> shape;
    bool is_bool = false;

    [[nodiscard]] bool has_fixed_shape() const {
        return shape && std::ranges::all_of(*shape, [](std::int64_t size) { return size >= 0; });
    }
};

struct Graph {
    /// Each after those that it reads from.
    std::vector<Node> nodes;
    std::vector<std::string> inputs, outputs;
    std::unordered_map<std::string, Declared> values;

    /// The model says nothing of the values that rules make up.
    [[nodiscard]] Declared declared(const std::string& name) const {
        const auto found = values.find(name);
        return found != values.end() ? found->second : Declared{};
    }
};

/// Its inputs and implicit inputs, without those that are left out.
inline std::vector<std::string> reads_of(const Node& node) {
    std::vector<std::string> names = node.inputs;
    names.insert(names.end(), node.implicit_inputs.begin(), node.implicit_inputs.end());
    std::erase(names, "");
    return names;
}

/// An input that the provider gives to nodes that draw random numbers: the s64 key of the subgraph, and the number of
/// the run.
inline const std::string random_state = "#random_state";

/// The constant initializers, by name. ONNX Runtime lends their memory for one call.
using Initializers = std::unordered_map<std::string, HostTensor>;

} // namespace cleat::onnx
