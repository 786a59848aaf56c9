// Copies that only change where elements lie, which their neighbours can do by their strides.
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

std::optional<View> moved_operand(const Graph& graph, Graph::Index index) {
    const View* src = graph.copied_operand(index);
    return src != nullptr && src->info.type == graph[index].dst().info.type ? std::optional{*src} : std::nullopt;
}

bool keeps_vectors(const Step& step, const View& before, const View& after) {
    const auto lanes = static_cast<std::int64_t>(16 / size_of(before.info.type));
    const std::optional<std::size_t> was = contiguous_axis(before.info), is = contiguous_axis(after.info);
    if (!was || (before.info.elements() <= few_elements && step.expression()))
        return true;
    if (!is || (is_vector_aligned(before.info, *was, lanes) && !is_vector_aligned(after.info, *is, lanes)))
        return false;
    const bool is_factor = step.is<Gemm>() && before.storage != step.dst().storage && *is + 2 >= after.info.rank();
    return is == was || is_factor || (step.is<Conv2d, Deconv2d>() && *is == 1) || step.is<Copy>();
}

namespace {

/// That of `src`, if `src` has each of its results once and they may lie in `dst` instead.
std::optional<Graph::Index> movable_producer(const Graph& graph, const View& src, const View& dst) {
    const std::optional<Graph::Index> producer = graph.producer(src);
    if (!producer || !graph.is_private(src.storage) || graph[*producer].is_constant ||
        !remap(graph[*producer].dst(), src, dst) || src.info.elements() != graph[*producer].dst().info.elements())
        return std::nullopt;
    // The caller's buffer may be one that kernels cannot read.
    return graph.is_private(dst.storage) || graph.readers(src.storage).size() == 1 ? producer : std::nullopt;
}

/// Has an input be written straight to its place in another tensor.
bool write_in_place_of(Graph& graph, Graph::Index mover, const View& src, const View& dst) {
    return movable_producer(graph, src, dst) &&
           graph.redirect(src, dst, true, [&](const Step& step, const View& before, const View& after) {
               return &step == &graph[mover] || keeps_vectors(step, before, after);
           });
}

/// Where each input lies in the result.
std::vector<View> places_of(const Step& step, std::int64_t given_axis) {
    const View& dst = step.dst();
    const auto axis = static_cast<std::size_t>(given_axis < 0 ? given_axis + std::ssize(dst.info.shape) : given_axis);
    std::vector<View> places;
    for (std::int64_t first = 0; places.size() < step.inputs.size(); first += places.back().info.shape[axis])
        places.push_back(dst.slice(axis, first, step.inputs[Slot::src[places.size()]].info.shape[axis]));
    return places;
}

} // namespace

void remove_copies(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const std::optional<View> src = moved_operand(graph, index);
        if (!src || graph[index].is_constant)
            continue;
        const View dst = graph[index].dst();
        if (graph.is_private(dst.storage) && graph.redirect(dst, *src, false, keeps_vectors))
            continue;
        if (write_in_place_of(graph, index, *src, dst))
            graph.remove(index);
    }
}

void keep_broadcasts(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const std::optional<Expression>& own = graph.expression(index);
        if (!own || graph[index].is_constant || !graph.is_private(graph[index].dst().storage))
            continue;
        const View dst = graph[index].dst();
        Dims shape = dst.info.shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            if (std::ranges::all_of(own->operands, [&](const View& view) { return view.info.strides[axis] == 0; }))
                shape[axis] = 1;
        if (shape == dst.info.shape)
            continue;
        Expression smaller = *own;
        for (View& operand : smaller.operands)
            operand.info.shape = shape;
        const View once =
            graph.add_tensor(graph.recipe().storages[dst.storage].label, dense_like(dst.info, shape, dst.info.type));
        graph.insert_before(index, Step::of(std::move(smaller), once, graph[index].name));
        // Whichever of the two is left unread goes.
        graph.redirect(dst, once.as(broadcast_to(once.info, dst.info.shape)), false, keeps_vectors);
    }
    graph.remove_dead();
}

void remove_concatenations(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const std::optional<ConcatenateOptions> options =
            graph.has(index) ? graph[index].as<Concatenate>() : std::nullopt;
        if (!options || graph[index].is_pinned || graph[index].is_constant)
            continue;
        const Step step = graph[index];
        const std::vector<View> places = places_of(step, options->axis);
        std::set<std::size_t> storages;
        std::size_t copies = 0;
        bool only_moves = true;
        for (std::size_t i = 0; i < places.size(); ++i) {
            const View& src = step.inputs[Slot::src[i]];
            const std::optional<Graph::Index> producer = movable_producer(graph, src, places[i]);
            only_moves &= src.info.quantization == places[i].info.quantization && storages.insert(src.storage).second;
            copies += producer && keeps_vectors(graph[*producer], src, places[i]) ? 0 : 1;
        }
        if (!only_moves || copies > 1) // Those would be more launches than it takes.
            continue;

        for (std::size_t i = 0; i < places.size(); ++i)
            if (const View& src = step.inputs[Slot::src[i]]; !write_in_place_of(graph, index, src, places[i]))
                graph.insert_before(index, Step::of<Copy>({}, {{Slot::src, src}}, places[i]));
        graph.remove(index);
    }
}

} // namespace cleat::detail
