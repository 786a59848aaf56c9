#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <unordered_map>

namespace cleat::detail {

namespace {

/// Equal for steps that do the same. Nothing for those with an activation, whose text leaves its parameters out.
std::optional<std::string> work_of(const Step& step) {
    std::string work{step.kind->name};
    for (const auto& [option, value] : step.kind->changed_options(step.options)) {
        if (option.starts_with("activation"))
            return std::nullopt;
        work.append(" ").append(option).append("=").append(value);
    }
    for (const auto& [slot, view] : step.inputs)
        work.append(" ").append(std::to_string(view.storage)).append("+").append(std::to_string(view.offset));
    return work + to_string(step.dst().info.shape);
}

/// Such as its weights. No other step can then do the same.
bool has_own_input(const Graph& graph, const Step& step) {
    return std::ranges::any_of(step.inputs, [&](const auto& input) {
        return !graph.is_private(input.second.storage) && graph.readers(input.second.storage).size() == 1;
    });
}

} // namespace

void merge_repeats(Graph& graph) {
    std::unordered_map<std::string, Graph::Index> first_to_do;
    for (const Graph::Index index : graph.order()) {
        if (!graph.has(index) || !graph.producer(graph[index].dst()) || !graph.is_private(graph[index].dst().storage))
            continue;
        const Step& step = graph[index];
        const std::optional<std::string> work = has_own_input(graph, step) ? std::nullopt : work_of(step);
        if (!work)
            continue;
        const Graph::Index earlier = first_to_do.try_emplace(*work, index).first->second;
        if (earlier == index || !graph.has(earlier))
            continue;
        const Step& first = graph[earlier];
        if (first.inputs != step.inputs || first.outputs.front().first != step.outputs.front().first ||
            first.dst().info != step.dst().info || first.is_constant != step.is_constant)
            continue;
        View result = first.dst();
        result.info.constant = first.is_constant;
        graph.redirect(View{step.dst()}, result, false);
    }
}

} // namespace cleat::detail
