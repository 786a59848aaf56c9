#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/gemm_lowp.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/resize.hpp>
#include <cleat/tensor/unary.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cleat::detail {

namespace {

/// The same view of the quantized tensor that this one was dequantized from, if it was.
std::optional<View> integers_behind(const Graph& graph, const View& view) {
    const std::optional<Graph::Index> producer = graph.producer(view);
    if (!producer || !graph[*producer].is<Copy>() || !is_float(view.info.type))
        return std::nullopt;
    const View &reals = graph[*producer].dst(), &source = graph[*producer].inputs[Slot::src];
    const Quantization& scales = source.info.quantization;
    std::optional<View> integers = scales.empty() ? std::nullopt : remap(view, reals, source);
    if (!integers || !scales.is_per_axis())
        return integers;

    // As a tensor, the index along that axis has a single stride of 1.
    View channels{0, 0, reals.info.with_strides(Dims(reals.info.rank()))};
    channels.info.strides[scales.axis] = 1;
    const std::optional<View> seen = remap(view, reals, channels);
    for (std::size_t axis = 0; seen && axis < view.info.rank(); ++axis)
        if (view.info.shape[axis] == reals.info.shape[scales.axis] && seen->info.strides[axis] == 1 &&
            seen->info.bytes() == channels.info.bytes()) {
            integers->info.quantization.axis = static_cast<std::int64_t>(axis);
            return integers;
        }
    return std::nullopt;
}

/// A product adds its bias to the plain sums. Makes it so, if its scales are theirs.
bool to_units_of_sums(View& bias, const Quantization& a, const Quantization& b) {
    const Quantization own = std::exchange(bias.info.quantization, {});
    const std::size_t count = std::max({own.scales.size(), own.zero_points.size(), b.scales.size()});
    if (count > 1 && b.scales.size() > 1 && b.scales.size() != static_cast<std::size_t>(bias.info.elements()))
        return false;
    for (std::size_t i = 0; i < count; ++i)
        if (own.zero_point(i) != 0 || std::abs(own.scale(i) / (a.scale() * b.scale(i)) - 1) > 1e-6F)
            return false;
    return true;
}

/// Null unless the step can take one.
Activation* free_activation(Step& step) {
    Activation* found = nullptr;
    const auto look_in = [&]<class... Options>(Options*... options) {
        ((found = options != nullptr ? &options->activation : found), ...);
    };
    if (!step.options.has_value())
        step.options = step.kind->parse({});
    std::any* options = &step.options;
    look_in(std::any_cast<Conv2dOptions>(options), std::any_cast<Deconv2dOptions>(options),
            std::any_cast<GemmOptions>(options), std::any_cast<BinaryOptions>(options));
    return found != nullptr && found->kind == UnaryKind::identity ? found : nullptr;
}

/// The producer of an input of `reader`, writing where that does.
std::optional<Step> producer_in_place_of(const Graph& graph, Graph::Index& index, const Step& reader,
                                         const View& input) {
    const std::optional<Graph::Index> producer = graph.producer_for(index, input);
    if (!producer || input.info.shape != reader.dst().info.shape ||
        input.info.elements() != graph[*producer].dst().info.elements())
        return std::nullopt;
    Step step = graph[*producer];
    const std::optional<View> dst = remap(step.dst(), input, reader.dst());
    if (!dst)
        return std::nullopt;
    index = *producer;
    step.outputs = {{Slot::dst, *dst}};
    step.name += " + " + reader.name;
    step.is_constant = false;
    return step;
}

/// A product that has taken the step's addend for its bias, and its activation.
std::optional<Step> with_bias(const Graph& graph, Graph::Index index, const Step& sum, const Activation& activation) {
    for (const auto& [own, other] : {std::pair{Slot::a, Slot::b}, {Slot::b, Slot::a}}) {
        Graph::Index at = index;
        std::optional<Step> product = producer_in_place_of(graph, at, sum, sum.inputs[own]);
        if (!product || !product->is<Conv2d, Deconv2d, Gemm>() || product->inputs.size() != 2 ||
            free_activation(*product) == nullptr || product->dst().info.shape != sum.dst().info.shape ||
            !same_elements(sum.inputs[own], graph[at].dst()))
            continue;
        const View addend = sum.inputs[other].as(broadcast_to(sum.inputs[other].info, sum.dst().info.shape));
        const View bias =
            addend.as(select_axes(addend.info, {product->is<Gemm>() ? std::ssize(addend.info.shape) - 1 : 1}));
        if (bias.info.bytes() != addend.info.bytes())
            continue;
        if (auto* gemm = std::any_cast<GemmOptions>(&product->options))
            gemm->beta = 1;
        product->inputs.set(product->is<Gemm>() ? Slot::c : Slot::bias, bias);
        *free_activation(*product) = activation;
        return product;
    }
    return std::nullopt;
}

bool make_integer_product(Step& step) {
    const std::optional<GemmOptions> gemm = step.as<Gemm>();
    View bias = step.inputs[gemm ? Slot::c : Slot::bias];
    const View a = step.inputs[gemm ? Slot::a : Slot::src], b = step.inputs[gemm ? Slot::b : Slot::weights];
    if (step.inputs[Slot::residual] || (bias && !to_units_of_sums(bias, a.info.quantization, b.info.quantization)))
        return false;
    if (gemm) {
        if (gemm->alpha != 1 || gemm->trans_a || (bias && gemm->beta != 1))
            return false;
        while (bias.info.rank() > 1 && bias.info.shape[0] == 1)
            bias = bias.at(0, 0);
        step.inputs = {{Slot::a, a}, {Slot::b, b}};
        step.kind = &dynamic_cast<const Implementation&>(GemmLowp::declaration());
        step.options = GemmLowpOptions{.trans_b = gemm->trans_b, .activation = gemm->activation};
        step.name.insert(std::string_view{"gemm"}.size(), "_lowp");
    }
    if (bias)
        step.inputs.set(Slot::bias, bias);
    return true;
}

/// The step on the integers behind its inputs, if they all have some and the operator computes on their real values.
std::optional<Step> on_integers(const Graph& graph, std::optional<Step> step) {
    if (!step || !step->is<Binary, Concatenate, Conv2d, Deconv2d, Gather, Gemm, Pad, Pool2d, Reduce, Resize, Softmax>())
        return std::nullopt;
    for (auto& [slot, view] : step->inputs)
        if (slot != Slot::indices && !(view = integers_behind(graph, view).value_or(View{})))
            return std::nullopt;
    const bool is_made = !step->is<Conv2d, Deconv2d, Gemm>() || make_integer_product(*step);
    return is_made && step->is_valid() ? step : std::nullopt;
}

std::optional<Step> with_quantization(const Graph& graph, Graph::Index index) {
    std::optional<Step> step = producer_in_place_of(graph, index, graph[index], graph[index].inputs[Slot::src]);
    if (const std::optional<UnaryOptions> unary = step ? step->as<Unary>() : std::nullopt) {
        step = producer_in_place_of(graph, index, *step, step->inputs[Slot::src]);
        Activation* activation = step ? free_activation(*step) : nullptr;
        if (activation == nullptr || unary->activation.kind != UnaryKind::identity)
            return std::nullopt;
        *activation = {unary->kind, unary->min ? unary->min : unary->alpha,
                       unary->max     ? unary->max
                       : unary->gamma ? unary->gamma
                                      : unary->beta};
    }
    if (const std::optional<BinaryOptions> sum = step ? step->as<Binary>() : std::nullopt;
        sum && sum->kind == BinaryKind::add)
        if (std::optional<Step> product = on_integers(graph, with_bias(graph, index, *step, sum->activation)))
            return product;
    return on_integers(graph, std::move(step));
}

} // namespace

void run_on_integers(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        if (!graph.has(index) || !graph[index].is<Copy>() || graph[index].is_pinned || graph[index].is_constant)
            continue;
        const Quantization& scales = graph[index].dst().info.quantization;
        if (is_float(graph[index].inputs[Slot::src].info.type) && !scales.empty() && !scales.is_per_axis())
            if (std::optional<Step> step = with_quantization(graph, index))
                graph.replace(index, *std::move(step));
    }
}

} // namespace cleat::detail
