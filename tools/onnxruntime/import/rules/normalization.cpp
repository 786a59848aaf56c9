// Normalization by statistics, whether of the input or stored.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/l2_normalize.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/unary.hpp>

namespace cleat::onnx {
namespace {

/// The statistics are in f32 whatever `stash_type` asks for.
float epsilon_of(Lowering& node) {
    node.ignore({"stash_type"});
    return node.real("epsilon", 1e-5F);
}

Value inverse_deviation(Lowering& node, const Value& variance) {
    return apply(node, variance,
                 {.kind = UnaryKind::linear, .beta = epsilon_of(node), .activation = {UnaryKind::rsqrt}});
}

/// `x scale + bias`, both of which have a value for each channel.
Value scale_channels(Lowering& node, const Value& x, const Value& scale, const Value& bias) {
    Dims shape(std::max<std::size_t>(x.info.rank(), 2) - 1, 1);
    shape[0] = x.info.shape[axis_index(1, x.info.rank())];
    const Value scaled = combine(node, BinaryKind::mul, x, node.reshape(scale, shape));
    return combine(node, BinaryKind::add, scaled, node.reshape(bias, shape));
}

Value standardize_rows(Lowering& node, const Value& x) {
    return node.call<LayerNorm>({{Slot::src, x}, {Slot::scale, node.scalar(x.info.type, 1)}},
                                {.epsilon = epsilon_of(node)});
}

template <class Norm>
Value normalize_last_axes(Lowering& node) {
    Arguments inputs{{Slot::src, node.input(0)}, {Slot::scale, node.input(1)}};
    if (node.has_input(2))
        inputs.push_back({Slot::bias, node.input(2)});
    return node.call<Norm>(inputs, {node.integer("axis", -1), epsilon_of(node)});
}

void layer_norm(Lowering& node) {
    node.output(normalize_last_axes<LayerNorm>(node));
    if (!node.wants(1) && !node.wants(2))
        return;
    const Value x = node.input(0);
    Dims axes = counting(x.info.rank());
    axes.erase(axes.begin(),
               axes.begin() + static_cast<std::ptrdiff_t>(axis_index(node.integer("axis", -1), axes.size())));
    const auto mean_of = [&](const Value& v) { return node.call<Reduce>({{Slot::src, v}}, {ReduceKind::mean, axes}); };
    const Value mean = mean_of(x);
    node.output(mean, 1);
    node.output(
        inverse_deviation(node, mean_of(apply(node, combine(node, BinaryKind::sub, x, mean), {UnaryKind::square}))), 2);
}

void normalize_groups(Lowering& node, std::int64_t groups) {
    const Value x = node.input(0);
    const Dims& shape = x.info.shape;
    if (shape.size() < 2 || groups < 1)
        refuse("it needs two axes and a group, got {} and {} groups", to_string(shape), groups);
    const Value lines = node.reshape(x, {shape[0], groups, product(shape, 1, shape.size()) / groups});
    const Value normal = standardize_rows(node, lines);
    node.output(scale_channels(node, node.reshape(normal, shape), node.input(1), node.input(2)));
}

void batch_norm(Lowering& node) {
    node.ignore({"momentum"});
    node.require("training_mode", 0);
    node.require("spatial", 1);
    const Value scale = combine(node, BinaryKind::mul, node.input(1), inverse_deviation(node, node.input(4)));
    const Value bias =
        combine(node, BinaryKind::sub, node.input(2), combine(node, BinaryKind::mul, node.input(3), scale));
    node.output(scale_channels(node, node.input(0), scale, bias));
}

void lp_norm(Lowering& node) {
    const Value x = node.input(0);
    const std::int64_t axis = node.integer("axis", -1);
    if (node.integer("p", 2) == 2)
        return node.output(node.call<L2Normalize>({{Slot::src, x}}, {.axis = axis, .epsilon = 0}));
    node.require("p", 1);
    const Value norm = node.call<Reduce>({{Slot::src, apply(node, x, {UnaryKind::abs})}}, {ReduceKind::sum, {axis}});
    const Value zero = node.scalar(x.info.type, 0);
    node.output(
        select(node, compare(node, CompareKind::equal, norm, zero), zero, combine(node, BinaryKind::div, x, norm)));
}

/// The channels are pooled as the rows of one plane.
void local_response_norm(Lowering& node) {
    const Value x = node.input(0);
    const Dims& shape = x.info.shape;
    const std::int64_t size = node.integer("size", 0), channels = shape[axis_index(1, shape.size())];
    const Value squares = node.reshape(apply(node, cast(node, x, DataType::f32), {UnaryKind::square}),
                                       {shape[0], 1, channels, product(shape, 2, shape.size())});
    const Value means = node.call<Pool2d>({{Slot::src, squares}}, {.kind = PoolKind::avg,
                                                                   .kernel_shape = {size, 1},
                                                                   .pads = {(size - 1) / 2, 0, size / 2, 0},
                                                                   .count_include_pad = true});
    const Value base =
        apply(node, node.reshape(means, shape), {UnaryKind::linear, node.real("alpha", 1e-4F), node.real("bias", 1)});
    const Value gain = combine(node, BinaryKind::pow, base, node.scalar(DataType::f32, -node.real("beta", 0.75F)));
    node.output(combine(node, BinaryKind::mul, x, cast(node, gain, x.info.type)));
}

} // namespace

Rules normalization_rules() {
    return {
        {"BatchNormalization", batch_norm},
        {"GroupNormalization", [](Lowering& node) { normalize_groups(node, node.integer("num_groups", 0)); }},
        {"InstanceNormalization", [](Lowering& node) { normalize_groups(node, node.input(1).info.elements()); }},
        {"LRN", local_response_norm},
        {"LayerNormalization", layer_norm},
        {"LpNormalization", lp_norm},
        {"RMSNormalization", [](Lowering& node) { node.output(normalize_last_axes<RmsNorm>(node)); }},
        {"SimplifiedLayerNormalization", [](Lowering& node) { node.output(normalize_last_axes<RmsNorm>(node)); }},
    };
}

} // namespace cleat::onnx
