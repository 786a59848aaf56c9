// Convolutions and pooling, over one to three axes. A line is a plane of one row.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/conv3d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/pool3d.hpp>
#include <cleat/tensor/unary.hpp>

#include <algorithm>
#include <cmath>

namespace cleat::onnx {
namespace {

enum class AutoPad { not_set, valid, same_upper, same_lower };

/// Some exporters write an empty word for NOTSET.
AutoPad auto_pad_of(Lowering& node) {
    using enum AutoPad;
    return choice<AutoPad>(
        node.word("auto_pad", ""),
        {{"", not_set}, {"NOTSET", not_set}, {"VALID", valid}, {"SAME_UPPER", same_upper}, {"SAME_LOWER", same_lower}});
}

/// The windows of a node, over planes or volumes.
struct Windows {
    Lowering& node;
    bool is_line;
    std::size_t axes;
    Value src;
    AutoPad auto_pad = auto_pad_of(node);
    Dims strides = each_axis("strides", 1);
    Dims dilations = each_axis("dilations", 1);
    Dims pads = node.attribute<Dims>("pads").value_or(Dims{});

    Windows(Lowering& lowering, const Value& x)
        : node{lowering}, is_line{x.info.rank() == 3}, axes{x.info.rank() == 5 ? 3U : 2U}, src{as_planes(x)} {
        if (pads.empty() || auto_pad != AutoPad::not_set)
            pads = Dims(2 * axes, 0);
        else if (pads.size() != (is_line ? 2 : 2 * axes))
            refuse("pads must have two values for each axis, got {}", to_string(pads));
        else if (is_line)
            pads = {0, pads[0], 0, pads[1]};
        if (std::ranges::any_of(pads, [](std::int64_t pad) { return pad < 0 || pad > max_elements; }))
            refuse("pads must be from 0 to {}, got {}", max_elements, to_string(pads));
    }

    /// An attribute that has a value for each axis.
    Dims each_axis(std::string_view name, std::int64_t neutral) {
        Dims values = per_axis(node, name, is_line ? 1 : axes, neutral);
        values.insert(values.begin(), is_line ? 1 : 0, neutral);
        return values;
    }

    [[nodiscard]] Value as_planes(const Value& x) const {
        if (x.info.rank() != (is_line ? 3 : 2 + axes))
            refuse("windows must have one to three axes, got a tensor of {}", to_string(x.info.shape));
        return is_line ? unsqueezed(x, 2) : x;
    }
    [[nodiscard]] Value as_given(const Value& planes) const { return is_line ? squeezed(planes, 2) : planes; }

    [[nodiscard]] std::int64_t size(std::size_t axis) const { return src.info.shape[2 + axis]; }
    [[nodiscard]] std::int64_t padded_size(std::size_t axis) const {
        return pads[axis] + size(axis) + pads[axis + axes];
    }
    [[nodiscard]] std::int64_t extent(std::size_t axis, std::int64_t taps) const {
        return (taps - 1) * dilations[axis] + 1;
    }
    [[nodiscard]] bool keeps_size() const { return auto_pad == AutoPad::same_upper || auto_pad == AutoPad::same_lower; }

    void share_padding(std::size_t axis, std::int64_t total) {
        pads[axis] = auto_pad == AutoPad::same_upper ? total / 2 : total - total / 2;
        pads[axis + axes] = total - pads[axis];
    }

    /// For a window that slides over `src`.
    void apply_auto_pad(const Dims& kernel) {
        for (std::size_t axis = 0; axis < axes && keeps_size(); ++axis) {
            const std::int64_t last_start = (size(axis) - 1) / strides[axis] * strides[axis];
            share_padding(axis, std::max<std::int64_t>(last_start + extent(axis, kernel[axis]) - size(axis), 0));
        }
    }
};

Arguments convolution_inputs(const Windows& windows, const Factors& factors) {
    Arguments inputs{{Slot::src, windows.src}, {Slot::weights, windows.as_planes(factors.right)}};
    if (factors.addend)
        inputs.push_back({Slot::bias, *factors.addend});
    return inputs;
}

Dims kernel_of(const Arguments& inputs) {
    return {inputs[1].value.info.shape.begin() + 2, inputs[1].value.info.shape.end()};
}

/// Later operators lay their outputs out like their inputs, so a network stays so from its first convolution on.
TensorInfo channels_last(const TensorInfo& dst) { return TensorInfo::channels_last(dst.shape, dst.type); }

void conv_transpose(Lowering& node) {
    node.ignore({"kernel_shape"});
    Windows windows{node, node.input(0)};
    const Arguments inputs = convolution_inputs(windows, factors_of(node));
    Dims output_padding = windows.each_axis("output_padding", 0);
    const bool has_shape = node.attribute<Dims>("output_shape").has_value();
    const Dims shape = windows.each_axis("output_shape", 1);
    for (std::size_t axis = 0; axis < windows.axes && (has_shape || windows.keeps_size()); ++axis) {
        const std::int64_t stride = windows.strides[axis];
        const std::int64_t full =
            (windows.size(axis) - 1) * stride + windows.extent(axis, kernel_of(inputs)[axis]) + output_padding[axis];
        const std::int64_t excess = full - (has_shape ? shape[axis] : windows.size(axis) * stride);
        windows.share_padding(axis, std::max<std::int64_t>(excess, 0));
        output_padding[axis] += has_shape ? std::max<std::int64_t>(-excess, 0) : 0;
    }
    node.output(windows.as_given(node.call<Deconv2d>(inputs,
                                                     {.strides = windows.strides,
                                                      .pads = windows.pads,
                                                      .dilations = windows.dilations,
                                                      .group = node.integer("group", 1),
                                                      .output_padding = output_padding,
                                                      .math = node.math()},
                                                     channels_last)));
}

Pool2dOptions pool_options(Lowering& node, Windows& windows, PoolKind kind) {
    const Dims kernel = windows.each_axis("kernel_shape", 1);
    windows.apply_auto_pad(kernel);
    const bool rounds_up = node.flag("ceil_mode") && !windows.keeps_size();
    return {kind, kernel, windows.strides, windows.pads, windows.dilations, rounds_up, node.flag("count_include_pad")};
}

/// On an axis that is shorter than the window, ONNX Runtime rounds the number of windows up, to one or none.
std::vector<Value> slide(Windows& windows, Pool2dOptions options, const std::vector<Slot>& wanted = {Slot::dst}) {
    const bool rounds_up = options.ceil_mode;
    Dims counts(windows.axes, max_elements);
    for (std::size_t axis = 0; axis < windows.axes; ++axis) {
        const std::int64_t slack = windows.padded_size(axis) - windows.extent(axis, options.kernel_shape[axis]);
        if (slack < 0 || !rounds_up)
            counts[axis] = slack / options.strides[axis] + 1;
        options.ceil_mode |= slack < 0;
        if (counts[axis] == 0) { // Any window that fits will do, as none of it is kept.
            options.kernel_shape[axis] = 1;
            options.pads[axis] = options.pads[axis + windows.axes] = 0;
        }
    }
    if (windows.axes == 3 && wanted.size() > 1)
        refuse("cleat gives no indices in a volume");
    const Pool3dOptions of_volumes{options.kind,      options.kernel_shape, options.strides,          options.pads,
                                   options.dilations, options.ceil_mode,    options.count_include_pad};
    const Arguments inputs{{Slot::src, windows.src}};
    std::vector<Value> results = windows.axes == 3
                                     ? windows.node.call(Pool3d::declaration(), inputs, of_volumes, wanted)
                                     : windows.node.call(Pool2d::declaration(), inputs, options, wanted);
    for (Value& result : results) {
        for (std::size_t axis = 0; axis < windows.axes; ++axis)
            result = sliced(result, 2 + axis, 0, std::min(counts[axis], result.info.shape[2 + axis]));
        result = windows.as_given(result);
    }
    return results;
}

void max_pool(Lowering& node) {
    if (!node.wants(1)) {
        node.ignore({"storage_order"});
        return node.output(pool(node, node.input(0), PoolKind::max));
    }
    node.require("storage_order", 0);
    Windows windows{node, node.input(0)};
    const std::vector<Value> results =
        slide(windows, pool_options(node, windows, PoolKind::max), {Slot::dst, Slot::indices});
    for (std::size_t i = 0; i < results.size(); ++i)
        node.output(results[i], i);
}

/// ONNX's is the root of the sum, and cleat's of the mean.
Value root_of_sum(Lowering& node, const Value& root_of_mean, std::int64_t count) {
    node.require("p", 2);
    return apply(node, root_of_mean, {UnaryKind::linear, std::sqrt(static_cast<float>(count))});
}

void lp_pool(Lowering& node) {
    node.require("ceil_mode", 0);
    const std::int64_t p = node.integer("p", 2);
    const auto raised = [&](const Value& x, double exponent) {
        return combine(node, BinaryKind::pow, x, node.scalar(DataType::f32, exponent));
    };
    const Value x = node.input(0);
    Windows windows{
        node, p == 2 ? x : raised(apply(node, cast(node, x, DataType::f32), {UnaryKind::abs}), static_cast<double>(p))};
    Pool2dOptions options = pool_options(node, windows, p == 2 ? PoolKind::l2 : PoolKind::avg);
    options.count_include_pad = true;
    std::int64_t taps = 1;
    for (std::size_t axis = 0; axis < windows.axes; ++axis) // Those that overhang do not count.
        taps *= std::min(options.kernel_shape[axis], (windows.padded_size(axis) - 1) / windows.dilations[axis] + 1);
    const Value pooled = slide(windows, options)[0];
    if (p == 2)
        return node.output(root_of_sum(node, pooled, taps));
    const Value sums = apply(node, pooled, {UnaryKind::linear, static_cast<float>(taps)});
    node.output(cast(node, raised(sums, 1 / static_cast<double>(p)), x.info.type));
}

void global_lp_pool(Lowering& node) {
    const Value x = node.input(0);
    const Value pooled = pool_globally(node, x, PoolKind::l2);
    node.output(root_of_sum(node, pooled, product(x.info.shape, 2, x.info.rank())));
}

} // namespace

Value convolve(Lowering& node, const Factors& factors) {
    node.ignore({"kernel_shape"});
    Windows windows{node, factors.left};
    const Arguments inputs = convolution_inputs(windows, factors);
    windows.apply_auto_pad(kernel_of(inputs));
    const std::int64_t group = node.integer("group", 1);
    if (windows.axes == 3)
        return node.call<Conv3d>(inputs, {.strides = windows.strides,
                                          .pads = windows.pads,
                                          .dilations = windows.dilations,
                                          .group = group,
                                          .math = node.math()});
    return windows.as_given(node.call<Conv2d>(
        inputs,
        {.strides = windows.strides,
         .pads = windows.pads,
         .dilations = windows.dilations,
         .group = group,
         .math = node.math()},
        [&](const TensorInfo& dst) { return TensorInfo::channels_last(dst.shape, factors.type.value_or(dst.type)); }));
}

Value pool(Lowering& node, const Value& x, PoolKind kind) {
    Windows windows{node, x};
    return slide(windows, pool_options(node, windows, kind))[0];
}

Value pool_globally(Lowering& node, const Value& x, PoolKind kind) {
    Dims shape = x.info.shape;
    if (shape.size() < 3)
        refuse("it needs at least three axes, got {}", to_string(shape));
    const Value planes = node.reshape(x, {shape[0], shape[1], product(shape, 2, shape.size() - 1), shape.back()});
    std::fill(shape.begin() + 2, shape.end(), 1);
    return node.reshape(node.call<Pool2d>({{Slot::src, planes}}, {kind}), shape);
}

Rules window_rules() {
    return {
        {"AveragePool", [](Lowering& node) { node.output(pool(node, node.input(0), PoolKind::avg)); }},
        {"Conv", [](Lowering& node) { node.output(convolve(node, factors_of(node))); }},
        {"ConvTranspose", conv_transpose},
        {"GlobalAveragePool", [](Lowering& node) { node.output(pool_globally(node, node.input(0), PoolKind::avg)); }},
        {"GlobalLpPool", global_lp_pool},
        {"GlobalMaxPool", [](Lowering& node) { node.output(pool_globally(node, node.input(0), PoolKind::max)); }},
        {"LpPool", lp_pool},
        {"MaxPool", max_pool},
    };
}

} // namespace cleat::onnx
