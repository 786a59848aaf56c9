#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <ranges>

namespace cleat::detail {

namespace {

/// The kernel that copies does that with whole vectors on both sides, which an expression cannot.
bool transposes(const Graph& graph, Graph::Index index) {
    const View* src = graph.copied_operand(index);
    return src != nullptr && src->info.elements() > few_elements && contiguous_axis(src->info) &&
           contiguous_axis(src->info) != contiguous_axis(graph[index].dst().info);
}

} // namespace

std::optional<Expression> with_inlined(const Graph& graph, const Expression& reader, std::size_t storage) {
    Expression merged;
    bool can = true;
    merged.append(reader, [&](Expression::Value value) -> std::optional<Expression::Value> {
        const View* operand = reader.operand_of(value);
        if (operand == nullptr || operand->storage != storage)
            return std::nullopt;
        const std::optional<Expression> theirs = graph.expression_for(*operand);
        can &= theirs.has_value();
        return theirs ? std::optional{merged.append(*theirs)} : std::nullopt;
    });
    merged = simplified(std::move(merged));
    return can && merged.fits(Expression::alone) ? std::optional{std::move(merged)} : std::nullopt;
}

namespace {

bool absorb_one(Graph& graph, Graph::Index index, bool across_broadcasts) {
    const Step& step = graph[index];
    const std::optional<Expression>& own = graph.expression(index);
    if (!own || step.is_constant || transposes(graph, index))
        return false;
    for (const View& operand : own->operands) {
        const std::optional<Graph::Index> producer = graph.producer_for(index, operand);
        if (!producer || graph[*producer].is_constant || transposes(graph, *producer) ||
            (!across_broadcasts && operand.info.elements() > graph[*producer].dst().info.elements()))
            continue;
        if (std::optional<Expression> merged = with_inlined(graph, *own, operand.storage)) {
            graph.replace(index, Step::of(*std::move(merged), step.dst(), graph[*producer].name + " + " + step.name));
            return true;
        }
    }
    return false;
}

} // namespace

// From the last step back, so that a value that several steps read is absorbed once they have become one.
void merge_chains(Graph& graph, bool across_broadcasts) {
    const std::vector<Graph::Index> order = graph.order();
    for (const Graph::Index index : order | std::views::reverse)
        while (graph.has(index) && absorb_one(graph, index, across_broadcasts))
            continue;
}

} // namespace cleat::detail
