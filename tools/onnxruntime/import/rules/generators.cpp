// Nodes that make a tensor from a few numbers.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/random.hpp>
#include <cleat/tensor/range.hpp>

#include <bit>

namespace cleat::onnx {
namespace {

void constant(Lowering& node) {
    const auto value = node.attribute<TensorAttribute>("value");
    if (!value)
        refuse("it must be a tensor of a type that cleat has");
    node.output(node.literal(value->info.as_constant(), value->bytes));
}

void constant_of_shape(Lowering& node) {
    const auto value = node.attribute<TensorAttribute>("value");
    const Value element = value ? node.literal(value->info, value->bytes) : node.scalar(DataType::f32, 0);
    node.output(broadcast(node.reshape(element, {}), node.integers(0, ones)));
}

/// A short one of integers is a literal, by which a gather becomes a view.
Value progression(Lowering& node, const RangeOptions& range, DataType type) {
    constexpr std::int64_t longest_literal = 1 << 16;
    const TensorInfo dst = Range::infer({{Slot::dst, {{}, type}}}, range).at(Slot::dst);
    if (is_real(type) || dst.elements() > longest_literal)
        return node.generate(Range::declaration(), {}, range, dst);
    Numbers elements;
    for (std::int64_t i = 0; i < dst.elements(); ++i)
        elements.push_back(range.start + i * range.delta);
    return node.literal(dst, bytes_of(elements, type));
}

void range(Lowering& node) {
    node.ignore({"stash_type"});
    node.output(progression(node, {node.number(0, 0), node.number(1, 1), node.number(2, 1)}, node.output_type()));
}

void eye_like(Lowering& node) {
    node.ignore({"dtype"});
    const Dims shape = node.input(0, {-1, -1}).info.shape;
    const Value k = node.scalar(DataType::s64, node.integer("k", 0));
    node.output(
        cast(node, compare(node, CompareKind::equal, diagonals(node, shape[0], shape[1]), k), node.output_type()));
}

/// Each run draws anew. A node that has a seed gives the same runs in every session.
Value seed_of(Lowering& node) {
    const std::optional<float> seed = node.attribute<float>("seed");
    const std::uint64_t key =
        seed ? std::bit_cast<std::uint32_t>(*seed) : std::hash<std::string>{}(node.node().outputs.at(0));
    const Value state =
        combine(node, BinaryKind::mul, node.named(random_state), node.literal({2}, Dims{seed ? 0 : 1, 1}));
    return combine(node, BinaryKind::add, state, node.literal({2}, Dims{static_cast<std::int64_t>(key), 0}));
}

auto random_numbers(Distribution distribution) {
    return [=](Lowering& node) {
        node.ignore({"dtype"});
        const bool is_normal = distribution == Distribution::normal;
        const float offset = node.real(is_normal ? "mean" : "low", 0);
        const float scale = is_normal ? node.real("scale", 1) : node.real("high", 1) - offset;
        const Dims shape =
            node.has_input(0) ? node.input(0).info.shape : node.attribute<Dims>("shape").value_or(Dims{});
        node.output(node.generate(Random::declaration(), {{Random::seed, seed_of(node)}},
                                  RandomOptions{distribution, offset, scale}, {shape, node.output_type()}));
    };
}

} // namespace

Value coordinates(Lowering& node, std::int64_t count, std::size_t axis, std::size_t rank) {
    return along(node, progression(node, {0, static_cast<long double>(count)}, DataType::s64), axis, rank);
}

Value diagonals(Lowering& node, std::int64_t rows, std::int64_t columns) {
    return combine(node, BinaryKind::sub, coordinates(node, columns), coordinates(node, rows, 0, 2));
}

Rules generator_rules() {
    return {
        {"Constant", constant},
        {"ConstantOfShape", constant_of_shape},
        {"EyeLike", eye_like},
        {"RandomNormal", random_numbers(Distribution::normal)},
        {"RandomNormalLike", random_numbers(Distribution::normal)},
        {"RandomUniform", random_numbers(Distribution::uniform)},
        {"RandomUniformLike", random_numbers(Distribution::uniform)},
        {"Range", range},
    };
}

} // namespace cleat::onnx
