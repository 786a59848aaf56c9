// The sum of two pointwise convolutions, as where a residual block has a projection shortcut, is one convolution over
// the channels of both. Their weights are joined in `prepare`, and their inputs are written side by side.
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/pool2d.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

/// The channels of each input start at a whole vector.
constexpr std::int64_t channel_multiple = 8;

const View& src_of(const Step& step) { return step.inputs[Slot::src]; }
Conv2dOptions options_of(const Step& step) { return step.as<Conv2d>().value(); }

/// No later pass moves such a step, or hands it to its reader.
bool is_dense_conv(const Step& step) {
    return step.is<Conv2d>() && !step.is_pinned && !step.is_constant && step.inputs[Slot::weights].info.shape[1] > 1;
}

/// In f32 a product is bound by its arithmetic, which this does not lessen, and would take more programs.
bool is_projection(const Step& step) {
    if (!is_dense_conv(step) || !is_pointwise_conv(step))
        return false;
    const TensorInfo &src = src_of(step).info, &weights = step.inputs[Slot::weights].info;
    return options_of(step).pads == Dims{0, 0, 0, 0} && weights.constant &&
           std::max(src.elements(), weights.elements()) <= max_elements / 8 && is_narrow_float(src.type) &&
           src.strides[1] == 1 && src.shape[1] % channel_multiple == 0 && step.dst().info.elements() > 0 &&
           step.views_of(src_of(step).storage) == 1;
}

/// The step that writes all of a convolution's input and no more, if it may as well write it elsewhere.
std::optional<Graph::Index> movable_writer(const Graph& graph, const View& src) {
    const std::optional<Graph::Index> writer = graph.producer(src);
    const bool is_movable = writer && graph.is_private(src.storage) && same_elements(src, graph[*writer].dst()) &&
                            !graph[*writer].is_constant &&
                            (is_dense_conv(graph[*writer]) || graph[*writer].is<Pool2d>());
    return is_movable ? writer : std::nullopt;
}

/// Whether the input of `branch` can follow the channels of each pixel that `shortcut` reads. Where that skips pixels,
/// it takes their place, so they must have been written and read by then.
bool can_lie_beside(const Graph& graph, const Step& branch, const Step& shortcut) {
    const View &own = src_of(branch), &shared = src_of(shortcut);
    const std::optional<Graph::Index> writer = movable_writer(graph, own), other = movable_writer(graph, shared);
    if (!writer || !other || graph.readers(own.storage).size() > 1 || options_of(branch).strides != Dims{1, 1} ||
        own.info.type != shared.info.type)
        return false;
    const bool overwrites = options_of(shortcut).strides[1] > 1;
    const auto is_in_time = [&](Graph::Index index) { return !overwrites || graph.is_before(index, *writer); };
    return is_in_time(*other) && std::ranges::all_of(graph.readers(shared.storage), [&](Graph::Index index) {
               const Step& reader = graph[index];
               return &reader == &shortcut || (is_dense_conv(reader) && same_elements(src_of(reader), shared) &&
                                               reader.views_of(shared.storage) == 1 && is_in_time(index));
           });
}

/// Moves both inputs, and returns the pixels that the convolutions read, with the channels of `shortcut` first.
std::optional<View> laid_side_by_side(Graph& graph, const Step& branch, const Step& shortcut) {
    const View &own = src_of(branch), &shared = src_of(shortcut);
    const Dims &shape = shared.info.shape, strides = options_of(shortcut).strides;
    const std::int64_t channels = shape[1] + own.info.shape[1], rows = own.info.shape[2], columns = own.info.shape[3];
    const std::int64_t across = std::min(strides[1], shape[3]);
    const std::int64_t pitch = std::max(shape[1], round_up(ceil_div(channels, across), channel_multiple));
    const std::vector<Storage>& storages = graph.recipe().storages;
    const View whole =
        graph.add_tensor(storages[shared.storage].label + " | " + storages[own.storage].label,
                         TensorInfo::channels_last({shape[0], pitch, shape[2], columns * across}, shared.info.type));
    const View sampled = whole.slice(2, 0, rows, std::min(strides[0], shape[2])).slice(3, 0, columns, across);
    const View both = sampled.restrided({shape[0], channels, rows, columns}, sampled.info.strides);
    const bool has_moved = graph.redirect(shared, whole.slice(1, 0, shape[1]).slice(3, 0, shape[3]), true) &&
                           graph.redirect(own, both.slice(1, shape[1], own.info.shape[1]), true);
    return has_moved ? std::optional{both} : std::nullopt;
}

/// Takes what the step adds to its sums out of it.
View take_residual(Step& step) {
    if (const View residual = step.inputs[Slot::residual]) {
        std::erase_if(step.inputs, [](const auto& input) { return input.first == Slot::residual; });
        return residual;
    }
    return options_of(step).activation.kind == UnaryKind::identity
               ? take_addend(step.fusion.epilogue, [](const TensorInfo& /*info*/) { return true; })
               : View{};
}

void merge_with_residual(Graph& graph, Graph::Index index) {
    const Step& outer = graph[index];
    Step sum = outer;
    const View residual = take_residual(sum);
    const std::optional<Graph::Index> earlier = graph.producer_for(index, residual);
    if (!earlier || !is_projection(graph[*earlier]) || sum.views_of(residual.storage) > 0)
        return;
    const Step& inner = graph[*earlier];
    if (!same_elements(residual, inner.dst()) || inner.fusion.epilogue || inner.inputs[Slot::residual] ||
        options_of(inner).activation.kind != UnaryKind::identity || options_of(inner).math != options_of(outer).math ||
        inner.inputs[Slot::weights].info.type != outer.inputs[Slot::weights].info.type)
        return;
    const bool is_inner_shortcut = can_lie_beside(graph, outer, inner);
    if (!is_inner_shortcut && !can_lie_beside(graph, inner, outer))
        return;

    // As a residual, the second bias needs no program to add it, and is not rounded.
    if (const View& bias = inner.inputs[Slot::bias])
        sum.inputs.set(Slot::residual, bias.restrided(sum.dst().info.shape, {0, bias.info.strides[0], 0, 0}));
    if (!sum.is_valid())
        return;
    Conv2dOptions options = options_of(outer);
    options.strides = {1, 1};
    sum.options = options;
    sum.name = inner.name + " + " + outer.name;
    // Copies, since to move their inputs is to replace both steps.
    const Step shortcut = is_inner_shortcut ? inner : outer, branch = is_inner_shortcut ? outer : inner;
    const std::optional<View> both = laid_side_by_side(graph, branch, shortcut);
    if (!both)
        return;
    sum.inputs.set(Slot::src, *both);
    sum.inputs.set(Slot::weights,
                   joined(graph, index, {shortcut.inputs[Slot::weights], branch.inputs[Slot::weights]}, 1));
    graph.replace(index, std::move(sum));
}

} // namespace

void merge_shortcuts(Graph& graph) {
    for (const Graph::Index index : graph.order())
        if (graph.has(index) && is_projection(graph[index]))
            merge_with_residual(graph, index);
}

} // namespace cleat::detail
