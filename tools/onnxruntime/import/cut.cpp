#include "onnxruntime/import/cut.hpp"

#include "onnxruntime/import/rules/lowering.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <list>

namespace cleat::onnx {
namespace {

class Cutter {
public:
    Cutter(const Graph& graph, std::span<const HostTensor> inputs, Math math) : graph_{graph}, math_{math} {
        values_.reserve(inputs.size() + graph.nodes.size());
        cut_.program.storages.reserve(inputs.size() + graph.nodes.size());
        cut_.program.calls.reserve(graph.nodes.size());
        for (std::size_t index = 0; index < inputs.size(); ++index)
            values_.emplace(graph.inputs[index], cut_.program.input(graph.inputs[index], inputs[index]));
    }

    Cut run() && {
        lower_or_defer(graph_.nodes);
        for (std::size_t index = 0; index < graph_.outputs.size(); ++index)
            if (const std::string& name = graph_.outputs[index]; values_.contains(name)) {
                cut_.program.output(name, values_.at(name));
                cut_.handover.own_outputs.push_back(index);
            } else {
                cut_.rest.outputs.push_back(name);
                cut_.handover.rest_outputs.push_back(index);
            }
        if (!cut_.rest.outputs.empty())
            hand_over();
        cut_.program.add_checks();
        return std::move(cut_);
    }

private:
    void lower_or_defer(const std::vector<Node>& nodes) {
        const auto is_there = [&](const std::string& name) { return values_.contains(name); };
        for (const Node& node : nodes)
            if (!cut_.rest.nodes.empty() && !std::ranges::all_of(reads_of(node), is_there))
                cut_.rest.nodes.push_back(node);
            else if (std::vector<Node> sequel = attempt(node); !sequel.empty())
                lower_or_defer(sequels_.emplace_back(std::move(sequel)));
    }

    std::vector<Node> attempt(const Node& node) {
        try {
            std::vector<Node> sequel = lower(node, graph_, math_, cut_.program, values_);
            lowered_.push_back(&node);
            return sequel;
        } catch (const Deferred&) {
            for (const std::string& name : node.outputs)
                values_.erase(name);
            cut_.rest.nodes.push_back(node);
            return {};
        } catch (const Error& error) {
            refuse("{}: {}", label_of(node), error.what());
        }
    }

    /// The rest may be waiting for the values of a small one that only the device can compute.
    [[nodiscard]] bool stays_constant(const Value& value) const {
        const TensorInfo dense{value.info.shape, value.info.type};
        return value.info.constant && (dense.bytes() > most_read_back || fold(cut_.program, value));
    }

    /// What the rest reads from outside. Nodes that work on initializers alone move into it, so weights stay constant.
    std::set<std::string> gather_needs() {
        std::set<std::string> needed;
        const auto need = [&](const Node& node) {
            for (const std::string& name : reads_of(node))
                if (values_.contains(name))
                    needed.insert(name);
        };
        std::ranges::for_each(cut_.rest.nodes, need);
        for (auto node = lowered_.rbegin(); node != lowered_.rend(); ++node) {
            const auto takes = [&](const std::string& name) {
                return needed.contains(name) && stays_constant(values_.at(name)) && needed.erase(name) > 0;
            };
            if (std::ranges::count_if((*node)->outputs, takes) > 0) {
                need(**node);
                cut_.rest.nodes.insert(cut_.rest.nodes.begin(), **node);
            }
        }
        return needed;
    }

    void hand_over() {
        const std::string waiting = label_of(cut_.rest.nodes.front());
        std::set<std::string> needed = gather_needs();
        for (std::size_t index = 0; index < graph_.inputs.size(); ++index)
            if (needed.erase(graph_.inputs[index]) > 0) {
                cut_.rest.inputs.push_back(graph_.inputs[index]);
                cut_.handover.passed.push_back(index);
            }
        if (needed.empty())
            refuse("{}: it needs more than {} bytes of the device's results to configure", waiting, most_read_back);

        std::vector<std::string> folded;
        for (const std::string& name : needed) {
            const Value value = values_.at(name);
            const TensorInfo dense{value.info.shape, value.info.type};
            if (std::optional<std::vector<std::byte>> bytes = fold(cut_.program, value)) {
                folded.push_back(name);
                cut_.handover.folded.push_back({dense, *std::move(bytes)});
            } else {
                cut_.program.output(name, value);
                cut_.rest.inputs.push_back(name);
                cut_.handover.carried.push_back(dense);
            }
        }
        cut_.program.carried = cut_.handover.carried.size();
        cut_.rest.inputs.insert(cut_.rest.inputs.end(), folded.begin(), folded.end());
    }

    const Graph& graph_;
    Math math_;
    std::pmr::monotonic_buffer_resource arena_;
    Values values_{&arena_};
    Cut cut_;
    std::list<std::vector<Node>> sequels_;
    std::vector<const Node*> lowered_;
};

} // namespace

Cut cut(const Graph& graph, std::span<const HostTensor> inputs, Math math) { return Cutter{graph, inputs, math}.run(); }

} // namespace cleat::onnx
