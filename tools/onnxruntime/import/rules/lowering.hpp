// Turning one ONNX node into views and calls. A rule says how, for one type of node.
#pragma once

#include "onnxruntime/program/evaluator.hpp"
#include "onnxruntime/program/program.hpp"

#include <cleat/math.hpp>

#include <functional>
#include <memory_resource>
#include <set>
#include <unordered_map>

namespace cleat::onnx {

/// By ONNX's names. None has a quantization: in ONNX that belongs to the nodes.
using Values = std::pmr::unordered_map<std::string, Value>;

/// Adds the node to the program, and its outputs to `values`. Throws if cleat cannot serve it. Returns the nodes,
/// if any, to which it leaves the rest of its work.
std::vector<Node> lower(const Node& node, const Graph& graph, Math math, Program& program, Values& values);

[[nodiscard]] bool has_rule(const Node& node);

/// What a dry run takes for element `index` of a parameter that only a run will bring. Anything valid will do.
using Guess = std::function<std::int64_t(std::size_t index)>;
inline std::int64_t zeros(std::size_t /*index*/) { return 0; }
inline std::int64_t ones(std::size_t /*index*/) { return 1; }
inline std::int64_t in_order(std::size_t index) { return static_cast<std::int64_t>(index); }

/// What a rule has to work with.
class Lowering {
public:
    /// Given the descriptor that an operator infers for `dst`, the one to use.
    using Arrange = std::function<TensorInfo(const TensorInfo&)>;

    Lowering(const Node& node, const Graph& graph, Math math, Program& program, Values& values)
        : node_{node}, graph_{graph}, math_{math}, program_{program}, values_{values} {}

    [[nodiscard]] int version() const { return node_.version; }
    [[nodiscard]] Math math() const { return math_; }

    [[nodiscard]] std::size_t input_count() const { return node_.inputs.size(); }
    [[nodiscard]] bool has_input(std::size_t index) const;
    [[nodiscard]] Value input(std::size_t index) const;
    /// One that must have those sizes of `shape` that are not negative. A dry run takes them where the model is silent.
    Value input(std::size_t index, const Dims& shape);
    /// Declines the node if it has any past the first `count`.
    void take_inputs(std::size_t count) const;

    /// The values of an input, which so become part of the configuration. None if it is left out.
    Dims integers(std::size_t input, const Guess& guess);
    std::vector<double> reals(std::size_t input, double guess);
    /// The one value of an input.
    long double number(std::size_t input, long double guess);
    std::int64_t whole_number(std::size_t input, std::int64_t guess);
    /// Declines the node if the run computes that input, since each new value would configure anew.
    void require_given(std::size_t input) const;
    /// A list that is an attribute in old opsets, and an input in new ones.
    Dims list(std::string_view attribute_name, std::size_t input, const Guess& guess);
    /// Those of a value that lies in an initializer or a literal. Otherwise none.
    [[nodiscard]] Dims known_integers(const Value& value) const { return fixed_integers(program_, value); }
    [[nodiscard]] bool is_initializer(std::size_t index) const {
        const Storage& storage = program_.storages[input(index).storage];
        return storage.is_fixed() && storage.info.constant;
    }
    /// Nothing unless it is an initializer of one element.
    [[nodiscard]] std::optional<double> constant(std::size_t input) const;

    /// A node with an attribute that its rule never asks for is declined, since it may mean something new.
    template <class T>
    std::optional<T> attribute(std::string_view name) {
        const auto found = node_.attributes.find(name);
        if (found == node_.attributes.end() || !std::holds_alternative<T>(found->second))
            return std::nullopt;
        understood_.insert(found->first);
        return std::get<T>(found->second);
    }
    std::int64_t integer(std::string_view name, std::int64_t otherwise);
    bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise ? 1 : 0) != 0; }
    float real(std::string_view name, float otherwise) { return attribute<float>(name).value_or(otherwise); }
    std::string word(std::string_view name, std::string_view otherwise);
    /// Declines the node if the attribute has any other value.
    void require(std::string_view name, std::int64_t value);
    /// Attributes that make no difference here.
    void ignore(std::initializer_list<std::string_view> names) { understood_.insert(names); }

    Value literal(const TensorInfo& info, std::span<const std::byte> bytes) { return program_.literal(info, bytes); }
    Value scalar(DataType type, long double value);
    Value literal(const Dims& shape, const Dims& elements) {
        return literal({shape, DataType::s64}, std::as_bytes(std::span{elements}));
    }

    /// An input of a call that is an error unless all its integers are good. Where that is not known by now, the run
    /// checks it.
    [[nodiscard]] Argument checked(Slot slot, Value integers, const std::function<bool(std::int64_t)>& is_good) const;

    /// Returns `dst`.
    template <class Op>
    Value call(Arguments inputs, const typename Op::Options& options = {}, const Arrange& arrange = {}) {
        std::any erased{options};
        const Operands outputs = Op::declaration().infer(descriptors_of(inputs), erased);
        if (arrange)
            return generate(Op::declaration(), inputs, erased, arrange(outputs.at(Slot::dst)));
        return program_.call(name(), Op::declaration(), std::move(inputs), {{Slot::dst, outputs.at(Slot::dst)}},
                             std::move(erased))[0];
    }
    /// Returns those of the operator's outputs that are `wanted`.
    std::vector<Value> call(const Declaration& kind, const Arguments& inputs, const std::any& options,
                            const std::vector<Slot>& wanted);
    /// For an operator that is told its `dst`.
    Value generate(const Declaration& kind, const Arguments& inputs, const std::any& options, const TensorInfo& dst) {
        const Operands outputs{{Slot::dst, dst}};
        check_call(kind, inputs, outputs, options);
        return program_.call(name(), kind, inputs, outputs, options)[0];
    }
    /// Changes a state in place, and returns it. Nothing else may read that, which must be the result of a call or
    /// `is_state`.
    template <class Op>
    Value update(const Arguments& inputs, Slot slot, const Value& state) {
        return program_.update(Op::declaration(), inputs, {slot, state}, typename Op::Options{});
    }
    [[nodiscard]] bool is_state(const Value& value) const { return program_.storages[value.storage].is_state; }
    /// Integers that do not fit wrap.
    Value copy(const Value& value, const TensorInfo& dst);
    /// A view if the layout allows it, and otherwise of a dense copy.
    Value reshape(const Value& value, const Dims& shape);

    [[nodiscard]] std::size_t output_count() const { return node_.outputs.size(); }
    [[nodiscard]] bool wants(std::size_t output) const;
    /// As the model declares it.
    [[nodiscard]] DataType output_type(std::size_t index = 0) const;
    [[nodiscard]] bool gives_bools() const { return graph_.values.at(node_.outputs.at(0)).is_bool; }
    void output(Value value, std::size_t index = 0);

    /// Gives a value to other nodes under a name that no model has, which it returns.
    std::string publish(std::string_view role, const Value& value);
    /// What the writer of an input has published.
    [[nodiscard]] std::optional<Value> published(std::size_t input, std::string_view role) const;
    [[nodiscard]] Value named(const std::string& name) const { return values_.at(name); }

    [[nodiscard]] const Node& node() const { return node_; }
    [[nodiscard]] bool is_dry_run() const { return program_.is_dry_run; }
    /// Leaves the outputs to these nodes, which may so fall into a later stage.
    void leave_to(const std::vector<Node>& nodes) { sequel_.insert(sequel_.end(), nodes.begin(), nodes.end()); }

    /// Returns those nodes. Throws if the rule has left an attribute or an output out.
    [[nodiscard]] std::vector<Node> finish() const;

private:
    [[nodiscard]] const std::string& name() const;

    const Node& node_;
    const Graph& graph_;
    Math math_;
    Program& program_;
    Values& values_;
    std::set<std::string_view> understood_;
    std::vector<Node> sequel_;
};

/// By `Node::type`.
using Rules = std::map<std::string, std::function<void(Lowering&)>, std::less<>>;

Rules attention_rules();
Rules blockwise_rules();
Rules decoding_rules();
Rules dependent_rules();
Rules dynamic_quantization_rules();
Rules einsum_rules();
Rules elementwise_rules();
Rules generator_rules();
Rules index_rules();
Rules movement_rules();
Rules normalization_rules();
Rules product_rules();
Rules quantized_rules();
Rules recurrent_rules();
Rules reduction_rules();
Rules sampling_rules();
Rules signal_rules();
Rules transformer_rules();
Rules view_rules();
Rules window_rules();

} // namespace cleat::onnx
