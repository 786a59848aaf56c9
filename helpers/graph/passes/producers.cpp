// Steps in the launch of the product that reads them.
#include <cleat/llm/gemm_blockwise.hpp>
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/rms_norm.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/select/tuning.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

bool is_row_norm(const Step& step) {
    const std::optional<LayerNormOptions> norm = step.is<RmsNorm>() ? step.as<RmsNorm>() : step.as<LayerNorm>();
    return norm && (norm->axis == -1 || norm->axis + 1 == std::ssize(step.dst().info.shape)) && !step.fusion.epilogue;
}

namespace {

bool is_depthwise(const Step& step) {
    const std::optional<Conv2dOptions> conv = step.as<Conv2d>();
    return conv && conv->group > 1 && conv->group == step.dst().info.shape[1] &&
           step.inputs[Slot::weights].info.shape[1] == 1 && step.fusion.epilogue.operands.empty();
}

/// Inside a product, it would be configured under the product's.
bool has_exclusions(const Context& context, const Step& step) {
    return context.tuning() != nullptr && TunedChoice::narrowed(context, step.kind->name).tuning() != context.tuning();
}

std::optional<ProducerCall> as_call(const Step& producer, const Step& reader) {
    if (reader.is<Gemm, GemmBlockwise>() ? is_row_norm(producer) : is_depthwise(producer)) {
        ProducerCall call{producer.kind, producer.options, producer.inputs, producer.fusion.epilogue};
        call.operands.set(Slot::dst, producer.dst());
        return producer.fusion.prologue ? std::nullopt : std::optional{std::move(call)};
    }
    // Copies have kernels of their own.
    const std::optional<Expression> work = producer.expression();
    if (!work || work->nodes.size() == 1 || !fits_in(reader, *work, reader.fusion.epilogue))
        return std::nullopt;
    return ProducerCall{&elementwise_chain(), {}, {{Slot::dst, producer.dst()}}, *work};
}

/// Whether they differ only in their weights' values, in their dst and in what comes after the sums of `reader`.
bool is_gate_of(const Step& gate, const Step& reader) {
    const auto are_alike = [](const auto& left, const auto& right) {
        return left.first == right.first && left.first != Slot::c && left.second.info == right.second.info;
    };
    const auto options = [](const Step& step) { return step.kind->changed_options(step.options); };
    const auto is_activation = [](const auto& option) { return option.first == "activation"; };
    return gate.kind == reader.kind && !gate.is_constant && !gate.fusion.epilogue && gate.fusion.gate.empty() &&
           options(gate) == options(reader) && std::ranges::none_of(options(gate), is_activation) &&
           gate.inputs[Slot::a] == reader.inputs[Slot::a] &&
           std::ranges::equal(gate.inputs, reader.inputs, are_alike) && gate.dst().info.type == DataType::f32;
}

} // namespace

bool is_pointwise_conv(const Step& step) {
    const std::optional<Conv2dOptions> conv = step.as<Conv2d>();
    return conv && conv->group == 1 && select_axes(step.inputs[Slot::weights].info, {2, 3}).elements() == 1;
}

void fuse_gates(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const Step& reader = graph[index];
        if (!reader.is<Gemm, GemmBlockwise>() || reader.is_pinned || reader.is_constant)
            continue;
        for (const View& operand : reader.fusion.epilogue.operands) {
            const std::optional<Graph::Index> gate = graph.producer_for(index, operand);
            if (!gate || !is_gate_of(graph[*gate], reader) || !same_elements(graph[*gate].dst(), operand) ||
                reader.views_of(operand.storage) > 1)
                continue;
            Step both = reader;
            both.fusion.gate = graph[*gate].inputs;
            std::erase_if(both.fusion.gate, [](const auto& input) { return input.first == Slot::a; });
            both.fusion.gate.set(Slot::dst, graph[*gate].dst());
            both.fusion.gate_operand = &operand - reader.fusion.epilogue.operands.data();
            both.name = graph[*gate].name + " | " + reader.name;
            graph.replace(index, std::move(both));
            graph.remove(*gate);
            break;
        }
    }
}

void fuse_producers(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const Step& reader = graph[index];
        if (!(reader.is<Gemm, GemmBlockwise>() || is_pointwise_conv(reader)) || reader.is_pinned || reader.is_constant)
            continue;
        const View& factor = reader.inputs[reader.is<Gemm, GemmBlockwise>() ? Slot::a : Slot::src];
        const std::optional<Graph::Index> found = graph.producer(factor);
        if (!found || !is_float(factor.info.type) || factor.info.elements() == 0 || !graph.is_private(factor.storage))
            continue;
        const Step& producer = graph[*found];
        const auto is_earlier = [&](Graph::Index other) { return graph.is_before(other, index); };
        std::optional<ProducerCall> call = as_call(producer, reader);
        if (!call || producer.is_constant || has_exclusions(graph.recipe().context, producer) ||
            reader.views_of(factor.storage) > 1 || std::ranges::any_of(graph.readers(factor.storage), is_earlier))
            continue;
        Step both = reader;
        both.fusion.producer = *std::move(call);
        both.name = producer.name + " + " + reader.name;
        graph.replace(index, std::move(both));
        graph.remove(*found);
    }
}

} // namespace cleat::detail
