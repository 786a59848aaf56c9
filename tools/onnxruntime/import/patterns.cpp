#include "onnxruntime/import/patterns.hpp"

#include "common/elements.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <numbers>

namespace cleat::onnx {
namespace {

/// Matches values against patterns, which are trees of operators with named values for leaves.
class Matcher {
public:
    using Pattern = std::function<bool(const std::string& value)>;

    Matcher(const Graph& graph, const Initializers& initializers) : graph_{graph}, initializers_{initializers} {
        for (const Node& node : graph.nodes)
            if (node.outputs.size() == 1)
                writers_.emplace(node.outputs[0], &node);
    }

    bool matches(const Pattern& pattern, const std::string& value) {
        bound_.clear();
        return pattern(value);
    }
    /// What the leaf of that name stood for in the last match.
    [[nodiscard]] const std::string& operator[](char name) const { return bound_.at(name); }

    /// Any value, but the same wherever this name recurs.
    Pattern leaf(char name) {
        return [=, this](const std::string& value) { return bound_.emplace(name, value).first->second == value; };
    }

    /// A constant that broadcasts nothing, and is `wanted` as nearly as its type allows.
    [[nodiscard]] Pattern number(double wanted) const {
        return [=, this](const std::string& value) {
            const std::optional<double> found = scalar(value);
            if (!found)
                return false;
            const DataType type = initializers_.at(value).info.type;
            std::array<std::byte, sizeof(std::int64_t)> nearest{};
            tools::store_element(type, nearest.data(), 0, wanted);
            return std::abs(*found - tools::load_element(type, nearest.data(), 0)) <= 1e-6 * wanted;
        };
    }

    Pattern node(std::string type, std::vector<Pattern> inputs) {
        return [=, this](const std::string& value) {
            const Node* writer = writer_of(value, type);
            if (writer == nullptr || writer->inputs.size() != inputs.size())
                return false;
            const std::vector<std::string>& names = writer->inputs;
            const bool commutes = type == "Add" || type == "Mul";
            return all_match(inputs, names) || (commutes && all_match(inputs, {names[1], names[0]}));
        };
    }

    /// The mean along the last axis, which it keeps.
    Pattern row_mean(Pattern input) {
        return [=, this](const std::string& value) {
            const Node* mean = writer_of(value, "ReduceMean");
            if (mean == nullptr || attribute_of<std::int64_t>(*mean, "keepdims") == 0)
                return false;
            const Dims axes = attribute_of<Dims>(*mean, "axes").value_or(Dims{});
            const auto is_along = [&](std::int64_t axis) {
                return axes == Dims{axis} || (mean->inputs.size() == 2 && scalar(mean->inputs[1]) == axis);
            };
            const std::optional<Dims>& shape = graph_.values.at(mean->inputs[0]).shape;
            return (is_along(-1) || (shape && is_along(std::ssize(*shape) - 1))) && input(mean->inputs[0]);
        };
    }

    [[nodiscard]] std::optional<double> scalar(const std::string& value) const {
        const auto found = initializers_.find(value);
        if (found == initializers_.end() || found->second.info.rank() > 1 || found->second.info.elements() != 1)
            return std::nullopt;
        return tools::load_element(found->second.info.type, found->second.data, 0);
    }

    /// One axis of several elements.
    [[nodiscard]] bool is_row(const std::string& value) const {
        const std::optional<Dims>& shape = graph_.values.at(value).shape;
        return shape && shape->size() == 1 && shape->front() > 1;
    }

    /// Whether multiplying by a constant of one element leaves the shape of `value` as it is.
    [[nodiscard]] bool has_axes(const std::string& value) const { return graph_.values.at(value).shape != Dims{}; }

private:
    template <class T>
    static std::optional<T> attribute_of(const Node& node, std::string_view name) {
        const auto found = node.attributes.find(name);
        return found != node.attributes.end() ? std::optional{std::get<T>(found->second)} : std::nullopt;
    }

    [[nodiscard]] const Node* writer_of(const std::string& value, std::string_view type) const {
        const auto found = writers_.find(value);
        return found != writers_.end() && found->second->type == type ? found->second : nullptr;
    }

    bool all_match(const std::vector<Pattern>& patterns, const std::vector<std::string>& values) {
        const std::map<char, std::string> before = bound_;
        for (std::size_t i = 0; i < patterns.size(); ++i)
            if (!patterns[i](values[i])) {
                bound_ = before;
                return false;
            }
        return true;
    }

    const Graph& graph_;
    const Initializers& initializers_;
    std::unordered_map<std::string, const Node*> writers_;
    std::map<char, std::string> bound_;
};

using Pattern = Matcher::Pattern;

std::optional<Node> as_layer_norm(Matcher& m, const Node& last) {
    const Pattern centred = m.node("Sub", {m.leaf('x'), m.row_mean(m.leaf('x'))});
    const Pattern variance = m.row_mean(m.node("Pow", {centred, m.number(2)}));
    const Pattern deviation = m.node("Sqrt", {m.node("Add", {variance, m.leaf('e')})});
    const Pattern scaled = m.node("Mul", {m.node("Div", {centred, deviation}), m.leaf('s')});
    if (!m.matches(m.node("Add", {scaled, m.leaf('b')}), last.outputs[0]) || !(m.scalar(m['e']) > 0) ||
        !m.is_row(m['s']) || !m.is_row(m['b']) || !m.has_axes(m['x']))
        return std::nullopt;
    return Node{.name = last.name,
                .type = "spelled-out LayerNormalization",
                .inputs = {m['x'], m['s'], m['b']},
                .outputs = last.outputs,
                .attributes = {{"epsilon", static_cast<float>(*m.scalar(m['e']))}}};
}

std::optional<Node> as_gelu(Matcher& m, const Node& last) {
    const Pattern x = m.leaf('x');
    const Pattern half = m.number(0.5);
    const Pattern erf = m.node("Erf", {m.node("Div", {x, m.number(std::numbers::sqrt2)})});
    const Pattern gate = m.node("Add", {erf, m.number(1)});
    for (const auto& [outer, left, right] : {std::tie(half, x, gate), std::tie(gate, x, half), std::tie(x, half, gate)})
        if (m.matches(m.node("Mul", {outer, m.node("Mul", {left, right})}), last.outputs[0]) && m.has_axes(m['x']))
            return Node{.name = last.name, .type = "Gelu", .inputs = {m['x']}, .outputs = last.outputs};
    return std::nullopt;
}

std::optional<Node> as_silu(Matcher& m, const Node& last) {
    if (!m.matches(m.node("Mul", {m.leaf('x'), m.node("Sigmoid", {m.leaf('x')})}), last.outputs[0]))
        return std::nullopt;
    return Node{.name = last.name, .type = "Swish", .inputs = {m['x']}, .outputs = last.outputs};
}

} // namespace

void fuse_patterns(Graph& graph, const Initializers& initializers) {
    Matcher matcher{graph, initializers};
    for (Node& node : graph.nodes)
        if (node.type == "Add" || node.type == "Mul")
            for (const auto recognize : {as_layer_norm, as_gelu, as_silu})
                if (std::optional<Node> whole = recognize(matcher, node))
                    node = *std::move(whole);
}

} // namespace cleat::onnx
