#include "onnxruntime/import/claim.hpp"

#include "onnxruntime/import/dry_run.hpp"

#include <algorithm>

namespace cleat::onnx {
namespace {

/// The graph runs in stages, by turns on the CPU and on the device. The nodes of a device's stage are one subgraph.
bool is_on_device(std::size_t stage) { return stage % 2 == 1; }

/// For each node, the nodes that it reads from.
std::vector<std::vector<std::size_t>> sources_of(const Graph& graph) {
    std::unordered_map<std::string_view, std::size_t> writers;
    std::vector<std::vector<std::size_t>> sources(graph.nodes.size());
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
        const Node& node = graph.nodes[index];
        for (const std::string& name : reads_of(node))
            if (const auto writer = writers.find(name); writer != writers.end())
                sources[index].push_back(writer->second);
        for (const std::string& name : node.outputs)
            writers.emplace(name, index);
    }
    return sources;
}

/// Each node comes as early as it can. But a dequantization, or work on initializers alone, waits for its first reader,
/// which may fuse with it.
std::vector<std::size_t> stages_of(const Graph& graph, const Initializers& initializers,
                                   const std::vector<NodeSupport>& verdicts) {
    const std::vector<std::vector<std::size_t>> sources = sources_of(graph);
    std::vector<std::size_t> stages(graph.nodes.size());
    std::vector<bool> is_constant(graph.nodes.size());
    for (std::size_t node = 0; node < stages.size(); ++node) {
        auto constants = std::ranges::count_if(graph.nodes[node].inputs, [&](const std::string& name) {
            return name.empty() || initializers.contains(name);
        });
        for (const std::size_t source : sources[node]) {
            stages[node] = std::max(stages[node], stages[source]);
            constants += is_constant[source] ? 1 : 0;
        }
        is_constant[node] = !verdicts[node].refusal && constants == std::ssize(graph.nodes[node].inputs);
        if (const bool is_claimed = !verdicts[node].refusal; is_on_device(stages[node]) != is_claimed)
            ++stages[node];
    }

    std::vector<std::optional<std::size_t>> first_read(stages.size());
    for (std::size_t node = stages.size(); node-- > 0;) {
        if (is_on_device(stages[node]) && (is_constant[node] || graph.nodes[node].type == "DequantizeLinear"))
            stages[node] = first_read[node].value_or(stages[node]);
        for (const std::size_t source : sources[node])
            first_read[source] = std::min(first_read[source].value_or(stages[node]), stages[node]);
    }
    return stages;
}

} // namespace

Claims claim(const Graph& graph, const Initializers& initializers, std::size_t max_allocation) {
    const std::vector<NodeSupport> verdicts = check_support(graph, initializers, max_allocation);
    const std::vector<std::size_t> stages = stages_of(graph, initializers, verdicts);
    std::map<std::size_t, std::vector<std::size_t>> members;
    for (std::size_t node = 0; node < stages.size(); ++node)
        members[stages[node]].push_back(node);

    Claims claims;
    for (const auto& [stage, nodes] : members) {
        const bool computes = std::ranges::any_of(nodes, [&](std::size_t node) { return verdicts[node].computes; });
        if (is_on_device(stage) && (computes || members.size() == 1))
            claims.subgraphs.push_back(nodes);
        else
            for (const std::size_t node : nodes)
                claims.declined[node] = verdicts[node].refusal.value_or("it would only add transfers");
    }
    return claims;
}

} // namespace cleat::onnx
