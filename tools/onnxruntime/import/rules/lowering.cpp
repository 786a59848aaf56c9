#include "onnxruntime/import/rules/lowering.hpp"

#include "onnxruntime/program/evaluator.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/tensor/copy.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

const Rules& all_rules() {
    static const Rules all = [] {
        Rules rules;
        for (const auto family :
             {attention_rules,     blockwise_rules,   decoding_rules,    dependent_rules, dynamic_quantization_rules,
              einsum_rules,        elementwise_rules, generator_rules,   index_rules,     movement_rules,
              normalization_rules, product_rules,     quantized_rules,   recurrent_rules, reduction_rules,
              sampling_rules,      signal_rules,      transformer_rules, view_rules,      window_rules})
            rules.merge(family());
        return rules;
    }();
    return all;
}

} // namespace

bool has_rule(const Node& node) { return all_rules().contains(node.type); }

std::vector<Node> lower(const Node& node, const Graph& graph, Math math, Program& program, Values& values) {
    const auto rule = all_rules().find(node.type);
    if (rule == all_rules().end())
        refuse("cleat has no operator for it");
    Lowering lowering{node, graph, math, program, values};
    rule->second(lowering);
    return lowering.finish();
}

bool Lowering::has_input(std::size_t index) const { return index < input_count() && !node_.inputs[index].empty(); }

Value Lowering::input(std::size_t index) const {
    if (!has_input(index))
        refuse("input {} is required", index);
    return values_.at(node_.inputs[index]);
}

Value Lowering::input(std::size_t index, const Dims& shape) {
    const Value given = input(index);
    const Dims declared = graph_.declared(node_.inputs[index]).shape.value_or(Dims{});
    Dims fitted = given.info.shape;
    for (std::size_t axis = 0; axis < shape.size() && declared.size() == shape.size(); ++axis)
        if (program_.is_dry_run && declared[axis] < 0 && shape[axis] >= 0)
            fitted.at(axis) = shape[axis];
    if (!std::ranges::equal(fitted, shape, [](std::int64_t has, std::int64_t must) { return must < 0 || has == must; }))
        refuse("input {} must have the shape {}, got {}", index, to_string(shape), to_string(fitted));
    return fitted == given.info.shape ? given : program_.opaque(node_.inputs[index], {fitted, given.info.type});
}

void Lowering::take_inputs(std::size_t count) const {
    for (std::size_t index = count; index < input_count(); ++index)
        if (has_input(index))
            refuse("cleat cannot heed input {}", index);
}

Dims Lowering::integers(std::size_t index, const Guess& guess) {
    if (!has_input(index))
        return {};
    if (std::optional<Dims> known = read_integers(program_, input(index)))
        return *std::move(known);
    Dims guessed;
    while (std::ssize(guessed) < input(index).info.elements())
        guessed.push_back(guess(guessed.size()));
    return guessed;
}

std::vector<double> Lowering::reals(std::size_t index, double guess) {
    if (!has_input(index))
        return {};
    const Numbers numbers = read_numbers(program_, input(index)).value_or(Numbers(input(index).info.elements(), guess));
    return {numbers.begin(), numbers.end()};
}

long double Lowering::number(std::size_t index, long double guess) {
    return read_numbers(program_, reshape(input(index), {})).value_or(Numbers{guess}).front();
}

std::int64_t Lowering::whole_number(std::size_t index, std::int64_t guess) {
    return read_integers(program_, reshape(input(index), {})).value_or(Dims{guess}).front();
}

void Lowering::require_given(std::size_t index) const {
    if (!has_input(index) || !program_.is_dry_run)
        return;
    const Storage& storage = program_.storages[input(index).storage];
    if (storage.origin == Storage::Origin::call || storage.origin == Storage::Origin::opaque)
        refuse("it needs the values of '{}' to configure, but they are computed in the run", storage.name);
}

Dims Lowering::list(std::string_view attribute_name, std::size_t index, const Guess& guess) {
    const std::optional<Dims> given = attribute<Dims>(attribute_name);
    return given ? *given : integers(index, guess);
}

std::optional<double> Lowering::constant(std::size_t index) const {
    return has_input(index) ? constant_scalar(program_, input(index)) : std::nullopt;
}

std::int64_t Lowering::integer(std::string_view name, std::int64_t otherwise) {
    return attribute<std::int64_t>(name).value_or(otherwise);
}

std::string Lowering::word(std::string_view name, std::string_view otherwise) {
    return attribute<std::string>(name).value_or(std::string{otherwise});
}

void Lowering::require(std::string_view name, std::int64_t value) {
    if (const std::int64_t given = integer(name, value); given != value)
        refuse("{} must be {}, got {}", name, value, given);
}

Value Lowering::scalar(DataType type, long double value) { return literal({{}, type}, bytes_of({value}, type)); }

Argument Lowering::checked(Slot slot, Value integers, const std::function<bool(std::int64_t)>& is_good) const {
    if (is_known_to_hold(program_, integers, is_good))
        return {slot, std::move(integers)};
    integers.info.constant = false; // Nothing reads a status after `prepare`.
    return {slot, std::move(integers), label_of(node_)};
}

std::vector<Value> Lowering::call(const Declaration& kind, const Arguments& inputs, const std::any& options,
                                  const std::vector<Slot>& wanted) {
    const Operands inferred = kind.infer(descriptors_of(inputs), options);
    Operands outputs;
    for (const Slot slot : wanted)
        outputs.add(slot, inferred.at(slot));
    check_call(kind, inputs, outputs, options);
    return program_.call(name(), kind, inputs, outputs, options);
}

Value Lowering::copy(const Value& value, const TensorInfo& dst) {
    const auto is_integer = [](const TensorInfo& info) { return info.type != DataType::f32 && !is_narrow(info.type); };
    const bool wraps = is_integer(value.info) && is_integer(dst);
    return call<Copy>({{Slot::src, value}}, {.saturate = !wraps}, [&](const TensorInfo& /*inferred*/) { return dst; });
}

Value Lowering::reshape(const Value& value, const Dims& shape) {
    const std::optional<Value> view = reshaped(value, shape);
    return view ? *view : reshaped(call<Copy>({{Slot::src, value}}), shape).value();
}

bool Lowering::wants(std::size_t output) const { return output < output_count() && !node_.outputs[output].empty(); }

DataType Lowering::output_type(std::size_t index) const {
    const std::optional<DataType> type = graph_.values.at(node_.outputs.at(index)).type;
    if (!type)
        refuse("'{}' is not a tensor of a type that cleat has", node_.outputs[index]);
    return *type;
}

void Lowering::output(Value value, std::size_t index) {
    if (!wants(index))
        return;
    TensorInfo& info = value.info;
    if (info.type != output_type(index))
        refuse("output {} must be {}, but cleat gives {}", index, to_string(output_type(index)), to_string(info.type));
    if (info.rank() > max_rank || info.elements() > max_elements)
        refuse("output {} is past the limit of {} axes and {} elements: {}", index, max_rank, max_elements,
               to_string(info.shape));
    info.quantization = {};
    // A slice of an initializer may depend on the shapes.
    for (std::size_t i = 0; i < input_count() && info.constant; ++i)
        info.constant = !has_input(i) || values_.at(node_.inputs[i]).info.constant;
    values_.insert_or_assign(node_.outputs[index], std::move(value));
}

std::string Lowering::publish(std::string_view role, const Value& value) {
    return values_.insert_or_assign(text("{}#{}", name(), role), value).first->first;
}

std::optional<Value> Lowering::published(std::size_t index, std::string_view role) const {
    const auto found = values_.find(text("{}#{}", node_.inputs.at(index), role));
    return found != values_.end() ? std::optional{found->second} : std::nullopt;
}

std::vector<Node> Lowering::finish() const {
    for (const auto& [attribute_name, value] : node_.attributes)
        if (!understood_.contains(attribute_name))
            refuse("cleat cannot heed the attribute '{}'", attribute_name);
    for (std::size_t index = 0; index < output_count() && sequel_.empty(); ++index)
        if (wants(index) && !values_.contains(node_.outputs[index]))
            refuse("cleat cannot give output {}", index);
    return sequel_;
}

const std::string& Lowering::name() const { return wants(0) ? node_.outputs[0] : node_.name; }

} // namespace cleat::onnx
