#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

bool is_worth_folding(const Graph& graph, const Step& step) {
    bool can = !step.is_pinned;
    std::size_t read = 0, written = 0;
    Step::for_each_view(step, [&](const View& view, bool writes) {
        can &= writes ? graph.is_private(view.storage) : view.info.constant;
        (writes ? written : read) += view.info.bytes() / size_of(view.info.type);
    });
    return can && written <= std::max<std::size_t>(read, few_elements);
}

bool may_be_number(const Graph& graph, const View& view) {
    const std::optional<Graph::Index> producer = graph.producer(view);
    return producer && graph[*producer].inputs.empty();
}

} // namespace

void fold_constants(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        if (graph[index].is_constant || !is_worth_folding(graph, graph[index]))
            continue;
        Step step = graph[index];
        step.is_constant = true;
        for (const auto& [slot, view] : step.outputs)
            graph.mark_constant(view.storage);
        graph.replace(index, std::move(step));
    }
}

void inline_numbers(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const std::optional<Expression>& own = graph.expression(index);
        if (!own || std::ranges::none_of(own->operands, [&](const View& view) { return may_be_number(graph, view); }))
            continue;
        Expression inlined;
        inlined.append(*own, [&](Expression::Value value) -> std::optional<Expression::Value> {
            const View* operand = own->operand_of(value);
            if (operand == nullptr || !may_be_number(graph, *operand))
                return std::nullopt;
            const std::optional<Expression> theirs = graph.expression_for(*operand);
            return theirs && theirs->operands.empty() ? std::optional{inlined.append(*theirs)} : std::nullopt;
        });
        if (inlined.operands.size() == own->operands.size())
            continue;
        inlined = simplified(std::move(inlined));
        if (!inlined.fits(Expression::fused))
            continue;
        Step step = Step::of(std::move(inlined), graph[index].dst(), graph[index].name);
        step.is_constant = graph[index].is_constant;
        graph.replace(index, std::move(step));
    }
}

} // namespace cleat::detail
