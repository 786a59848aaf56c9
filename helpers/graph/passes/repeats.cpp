#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <unordered_map>

namespace cleat::detail {

namespace {

/// Equal for steps that do the same.
std::string work_of(const Step& step) {
    std::string work{step.kind->name};
    for (const auto& [option, value] : step.kind->changed_options(step.options))
        work.append(" ").append(option).append("=").append(value);
    for (const auto& [slot, view] : step.inputs)
        work.append(" ").append(std::to_string(view.storage)).append("+").append(std::to_string(view.offset));
    return work + " " + to_string(step.dst().info.shape);
}

bool do_the_same(const Step& left, const Step& right) {
    return left.kind->same_options(left.options, right.options) && left.inputs == right.inputs &&
           left.outputs.front().first == right.outputs.front().first && left.dst().info == right.dst().info &&
           left.is_constant == right.is_constant;
}

} // namespace

void merge_repeats(Graph& graph) {
    // Most steps are alone in reading some input, so they need not be looked up.
    const auto may_have_repeat = [&](const Step& step) {
        const auto is_shared = [&](const auto& input) { return graph.readers(input.second.storage).size() > 1; };
        return std::ranges::all_of(step.inputs, is_shared) && graph.producer(step.dst()) &&
               graph.is_private(step.dst().storage);
    };
    std::unordered_map<std::string, Graph::Index> first_to_do;
    // Notes its work, and returns the first step that was seen to do that.
    const auto look_up = [&](Graph::Index index) {
        const Step& step = graph[index];
        return may_have_repeat(step) ? first_to_do.try_emplace(work_of(step), index).first->second : index;
    };
    for (const Graph::Index index : graph.order()) {
        const Graph::Index earlier = graph.has(index) ? look_up(index) : index;
        if (earlier == index || !graph.has(earlier) || !do_the_same(graph[earlier], graph[index]))
            continue;
        View result = graph[earlier].dst();
        result.info.constant = graph[earlier].is_constant;
        const Graph::Indices& readers = graph.readers(result.storage);
        const std::optional<Graph::Index> lone = readers.size() == 1 ? std::optional{*readers.begin()} : std::nullopt;
        graph.redirect(View{graph[index].dst()}, result, false);
        if (lone && graph.has(*lone) && graph.is_before(*lone, index))
            look_up(*lone); // It was passed over while it read the result alone.
    }
}

} // namespace cleat::detail
