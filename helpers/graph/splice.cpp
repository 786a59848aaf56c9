#include "helpers/graph/splice.hpp"

#include <cleat/tensor/fill.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/graph/local_step.hpp"
#include "helpers/graph/megakernels.hpp"
#include "helpers/recipe/pending.hpp"
#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

/// A product with more tiles than this has no need to split K.
constexpr std::int64_t counter_count = 1024;

/// How many different steps a layer may have, for its repeats to be found.
constexpr std::ptrdiff_t longest_period = 64;

void splice(Recipe& whole, const Recipe& part, Targets targets, const std::string& label, const Step& step) {
    targets.resize(part.storages.size());
    for (std::size_t index = 0; index < targets.size(); ++index)
        if (const Storage& storage = part.storages[index]; !storage.slot) {
            targets[index] = {whole.storages.size()};
            whole.storages.emplace_back(storage).constant |= step.is_constant;
        }
    for (Launch launch : part.launches) {
        for (Binding& binding : launch.tensors)
            if (binding.storage != no_storage) {
                binding.offset += targets[binding.storage].offset;
                binding.storage = targets[binding.storage].storage;
            }
        launch.megakernel = {};
        launch.streamed_bytes = step.streamed_bytes;
        launch.label = text("{}: {}", label, launch.label);
        whole.launches.push_back(std::move(launch));
    }
    // With two variants, an operator has one for each kind of device.
    if (!step.is_constant && !part.signature.empty() && part.kind->variants.size() > 2)
        whole.calls.insert(part.signature);
    whole.calls.insert(part.calls.begin(), part.calls.end());
    for (Choice choice : part.choices) {
        choice.step = choice.step.empty() ? label : label + ": " + choice.step;
        whole.choices.push_back(std::move(choice));
    }
}

/// Before all else, if any launch counts in them. Returns how many launches that takes.
std::size_t clear_counters(Recipe& whole, std::size_t storage) {
    const auto counts = [&](const Launch& launch) {
        return launch.megakernel || std::ranges::count(launch.tensors, storage, &Binding::storage) > 0;
    };
    if (std::ranges::none_of(whole.launches, counts))
        return 0;
    // Any type will do, and a model of 16 bits has that program already.
    const auto is_narrow = [](const Operand& input) { return size_of(input.info.type) == 2; };
    const DataType type = std::ranges::any_of(whole.inputs, is_narrow) ? DataType::s16 : DataType::s32;
    const View counters{storage, 0, {{static_cast<std::int64_t>(whole.storages[storage].size / size_of(type))}, type}};
    const auto others = std::ssize(whole.launches);
    LocalStep fill{Step::of<Fill>({}, {}, counters)};
    const Targets targets = fill.localize(whole, true);
    splice(whole, write_step(whole.context, std::move(fill)), targets, "counters = fill", {});
    std::rotate(whole.launches.begin(), whole.launches.begin() + others, whole.launches.end());
    return whole.launches.size() - others;
}

/// The steps of a graph, and those of them that differ.
class Steps {
public:
    /// `whole` has the graph's storages.
    Steps(const Graph& graph, const Recipe& whole, const View& counters, bool cooperate) {
        const bool may_count = cooperate && ContextState::of(whole.context).device.has_device_fence;
        for (std::int64_t taken = counter_count; const Graph::Index index : graph.order()) {
            LocalStep local{graph[index]};
            if (may_count && !local.step.is_constant)
                local.counters = {counters.slice(0, 0, counter_count),
                                  local.step.fusion.producer.kind != nullptr ? counters.slice(0, taken++, 1) : View{}};
            Targets targets = local.localize(whole, cooperate);
            const auto recent = different_.end() - std::min(std::ssize(different_), longest_period);
            const std::size_t part = std::find(recent, different_.end(), local) - different_.begin();
            if (part == different_.size())
                different_.push_back(std::move(local));
            uses_.push_back({&graph[index], part, std::move(targets)});
        }
    }

    /// As drafts.
    void splice_into(Recipe& whole) const {
        std::vector<Recipe> parts;
        parts.reserve(different_.size());
        for (const auto& [step, part, targets] : uses_) {
            const std::string result = whole.storages[step->dst().storage].label;
            if (const std::size_t next = parts.size(); part == next) {
                const std::string making = text("making '{}'", result);
                parts.push_back(
                    with_error_prefix(making, [&] { return write_step(whole.context, different_[next], making); }));
            }
            splice(whole, parts[part], targets, result + " = " + step->name, *step);
        }
    }

private:
    struct Use {
        const Step* step;
        std::size_t part;
        Targets targets;
    };

    std::vector<LocalStep> different_;
    std::vector<Use> uses_;
};

} // namespace

Recipe spliced(Graph&& graph, bool cooperate) {
    Recipe whole = graph.take_recipe();
    const auto has_producer = [&](Graph::Index index) { return graph[index].fusion.producer.kind != nullptr; };
    const std::int64_t own_counters = std::ranges::count_if(graph.order(), has_producer);
    const View counters = add_storage(whole, "counters", {{counter_count + own_counters}, DataType::s32});
    const std::size_t graphs_storages = whole.storages.size();
    const Steps steps{graph, whole, counters, cooperate};

    const std::size_t known_programs = whole.context.program_count();
    // Each round learns of more programs, and then the steps pass over those that will not do.
    for (steps.splice_into(whole); !build_pending_kernels(whole); steps.splice_into(whole)) {
        whole.storages.resize(graphs_storages);
        whole.launches.clear();
        whole.choices.clear();
        whole.calls.clear();
    }
    // A build that has not had to wait for the compiler, as for most new shapes, does not start to for this.
    const bool may_compile = whole.context.program_count() > known_programs;
    const bool has_megakernels = cooperate && ContextState::of(whole.context).device.has_megakernels;
    const bool has_parts =
        std::ranges::any_of(whole.launches, [](const Launch& one) { return one.streamed_bytes > 0; });
    const std::size_t independent =
        has_megakernels && !has_parts ? hoist_independent_launches(whole, counters.storage) : 0;
    if (has_megakernels)
        form_megakernels(whole, independent, counters.storage, may_compile);
    const std::size_t fills = clear_counters(whole, counters.storage);
    if (independent > 0)
        form_parallel_megakernel(whole, fills + independent, may_compile);
    return whole;
}

} // namespace cleat::detail
