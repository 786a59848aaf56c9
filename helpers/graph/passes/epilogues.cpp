// Element-wise steps inside the kernels before and after them.
#include <cleat/llm/gemm_blockwise.hpp>
#include <cleat/nn/attention.hpp>
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/l2_normalize.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/reduce.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

bool takes_prologue(const Step& step) {
    const View& src = step.inputs[Slot::src];
    if (step.is_pinned || step.is_constant || !src || src.info.elements() == 0 || !is_float(src.info.type) ||
        !is_float(step.dst().info.type))
        return false;
    // A norm over several axes may go through the workspace.
    const std::optional<LayerNormOptions> norm = step.is<RmsNorm>() ? step.as<RmsNorm>() : step.as<LayerNorm>();
    if (norm)
        return norm->axis == -1 || norm->axis + 1 == std::ssize(src.info.shape);
    return step.is<L2Normalize, Reduce, Softmax>();
}

bool takes_epilogue(const Step& step) {
    return (step.is<Conv2d, Deconv2d, Gemm, GemmBlockwise>() && is_float(step.dst().info.type) && !step.is_constant) ||
           takes_prologue(step);
}

/// `producer` with the work of `reader`, which has its results as `seen`.
std::optional<Step> with_epilogue(Step producer, const Step& reader, const Expression& work, const View& seen) {
    const auto in_its_shape = [&](const View& view) { return remap(producer.dst(), seen, view); };
    std::optional<View> dst = in_its_shape(reader.dst());
    if (!dst || !is_float(dst->info.type) || seen.info.elements() != producer.dst().info.elements() ||
        !(producer.is<Conv2d, Deconv2d>() ||
          keeps_vectors(producer, producer.dst().as(dense_like(producer.dst().info, dst->info.shape, dst->info.type)),
                        *dst)))
        return std::nullopt;

    Expression epilogue;
    bool can = true;
    epilogue.append(work, [&](Expression::Value value) -> std::optional<Expression::Value> {
        const View* operand = work.operand_of(value);
        if (operand == nullptr)
            return std::nullopt;
        if (same_elements(*operand, seen))
            return epilogue.input();
        const std::optional<View> own = operand->storage != seen.storage ? in_its_shape(*operand) : std::nullopt;
        can &= own.has_value();
        return epilogue.load(own.value_or(*operand));
    });
    // A cast needs only the type of dst, which attention takes too.
    if (epilogue.nodes.size() > 1)
        producer.fusion.epilogue = chain(std::move(producer.fusion.epilogue), std::move(epilogue));
    const bool is_taken = takes_epilogue(producer) || (producer.is<Attention>() && !producer.fusion.epilogue);
    producer.outputs.front() = {Slot::dst, *std::move(dst)};
    producer.name += " + " + reader.name;
    return can && is_taken && fits_in(producer, {}, producer.fusion.epilogue) ? std::optional{std::move(producer)}
                                                                              : std::nullopt;
}

/// One operation on what is broadcast, such as the product of two scales, costs less for each result than a launch.
void inline_operands(Graph& graph, Graph::Index index) {
    constexpr std::size_t two_loads_and_an_operation = 3;
    for (const View& operand : std::vector{graph[index].fusion.epilogue.operands}) {
        const std::optional<Graph::Index> producer = graph.producer_for(index, operand);
        if (!producer)
            continue;
        const std::optional<Expression>& theirs = graph.expression(*producer);
        if (!theirs || graph[*producer].is_constant || theirs->nodes.size() > two_loads_and_an_operation ||
            graph[index].views_of(operand.storage) > 1 ||
            graph[*producer].dst().info.elements() == operand.info.elements())
            continue;
        Step step = graph[index];
        if (std::optional<Expression> merged = with_inlined(graph, step.fusion.epilogue, operand.storage);
            merged && fits_in(step, step.fusion.prologue, *merged)) {
            step.fusion.epilogue = *std::move(merged);
            step.name += " + " + graph[*producer].name;
            graph.replace(index, std::move(step));
        }
    }
}

} // namespace

bool fits_in(const Step& step, const Expression& prologue, const Expression& epilogue) {
    const auto is_addressable = [](const Expression& expression) {
        const auto axes = [](const View& view) {
            return std::ranges::count_if(view.info.shape, [](auto n) { return n > 1; });
        };
        return expression.operands.empty() ||
               std::cmp_less_equal(axes(expression.operands[0]), Expression::most_fused_axes);
    };
    // A product's own activation comes first.
    const Expression::Limits rest{Expression::fused.operands - prologue.operands.size(),
                                  Expression::fused.constant_words -
                                      (step.is<Conv2d, Deconv2d, Gemm, GemmBlockwise>() ? 2 : 0)};
    return prologue.fits(Expression::fused) && epilogue.fits(rest) && is_addressable(prologue) &&
           is_addressable(epilogue);
}

void fuse_epilogues(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const std::optional<Expression>& work = graph.expression(index);
        if (!work || graph[index].is_constant)
            continue;
        // Of two products, the later one takes it, so that the other's inputs need not wait.
        std::optional<std::pair<Graph::Index, Step>> best;
        for (const View& operand : work->operands) {
            const std::optional<Graph::Index> producer = graph.producer_for(index, operand);
            if (!producer || (best && graph.is_before(*producer, best->first)) ||
                !(takes_epilogue(graph[*producer]) || graph[*producer].is<Attention>()) || graph[*producer].is_constant)
                continue;
            if (std::optional<Step> fused = with_epilogue(graph[*producer], graph[index], *work, operand))
                best.emplace(*producer, *std::move(fused));
        }
        if (best)
            graph.replace(index, std::move(best->second));
    }
    for (const Graph::Index index : graph.order())
        if (graph.has(index))
            inline_operands(graph, index);
}

void fuse_prologues(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        if (!graph.has(index) || !takes_prologue(graph[index]))
            continue;
        Step step = graph[index];
        const View src = step.inputs[Slot::src];
        const std::optional<Graph::Index> producer = graph.producer(src);
        std::optional<Expression> prologue = graph.expression_for(src);
        if (!producer || !prologue || graph[*producer].is_constant || !graph.is_private(src.storage) ||
            may_overlap_itself(src.info) || src.info.elements() != graph[*producer].dst().info.elements() ||
            !fits_in(step, *prologue, step.fusion.epilogue))
            continue;

        // Others may read it too, if they come later. This step itself may read it only as its src.
        const Graph::Indices& readers = graph.readers(src.storage);
        if (step.views_of(src.storage) > 1 ||
            std::ranges::any_of(readers, [&](Graph::Index other) { return graph.is_before(other, index); }))
            continue;
        step.fusion.keeps_src = readers.size() > 1;
        if (step.fusion.keeps_src && step.is<Reduce>())
            continue;
        step.fusion.prologue = *std::move(prologue);
        step.name = graph[*producer].name + " + " + step.name;
        graph.replace(index, std::move(step));
        if (graph.has(*producer))
            graph.remove(*producer);
    }
}

} // namespace cleat::detail
