#include "helpers/graph/splice.hpp"

#include <cleat/tensor/fill.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/compile/side_by_side.hpp"
#include "helpers/graph/megakernels.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/text.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

/// A product with more tiles than this has no need to split K.
constexpr std::int64_t counter_count = 1024;

/// How many different steps a layer may have, for its repeats to be found.
constexpr std::size_t longest_period = 64;

/// Where the first storages of a step's recipe, which have slots, lie among those of the whole.
using Targets = std::vector<Binding>;

/// A step with a storage of its own for each view. Those of layers that repeat are equal, and share one recipe.
struct LocalStep {
    Step step;
    std::vector<Storage> storages{};

    /// Moves its views out of the whole.
    Targets localize(const Recipe& whole, bool cooperate);
    bool operator==(const LocalStep& other) const;
};

Targets LocalStep::localize(const Recipe& whole, bool cooperate) {
    Targets targets;
    if (step.configured) {
        for (const Storage& storage : Plan::of(*step.configured).recipe.storages) {
            const Slot slot = storage.slot.value_or(Slot{});
            const View& view = step.inputs[slot] ? step.inputs[slot] : step.outputs[slot];
            targets.push_back({view.storage, view.offset});
        }
        return targets;
    }
    constexpr std::size_t usual_storages = 8;
    storages.reserve(usual_storages);
    targets.reserve(usual_storages);
    const auto move_out = [&](View& view, bool /*writes*/) {
        const auto& [label, slot, size, alignment, constant, is_temporary, is_state] = whole.storages[view.storage];
        storages.push_back({{}, Slot{}, size, alignment, constant, is_temporary && cooperate, is_state});
        targets.push_back({std::exchange(view.storage, targets.size())});
    };
    Step::for_each_view(step, move_out);
    if (step.fusion.counters)
        move_out(step.fusion.counters, true);
    if (View& own = step.fusion.own_counter) {
        move_out(own, true);
        targets.back().offset = std::exchange(own.offset, 0);
        own.info.alignment = size_of(own.info.type);
    }
    return targets;
}

bool LocalStep::operator==(const LocalStep& other) const {
    const auto is_same_call = [](const auto& left, const auto& right) {
        const auto* const kind = dynamic_cast<const Implementation*>(left.kind);
        return left.kind == right.kind && (kind == nullptr || kind->same_options(left.options, right.options));
    };
    const auto parts = [](const Step& of) {
        const auto& [prologue, keeps_src, epilogue, producer, gate, gate_operand, counters, own_counter] = of.fusion;
        return std::tie(of.is_derived, of.inputs, of.outputs, prologue, keeps_src, epilogue, producer.operands,
                        producer.epilogue, gate, gate_operand, counters, own_counter);
    };
    return !step.configured && storages == other.storages && is_same_call(step, other.step) &&
           is_same_call(step.fusion.producer, other.step.fusion.producer) && parts(step) == parts(other.step);
}

Recipe write_step(const Context& context, LocalStep local) {
    Step& step = local.step;
    if (step.configured)
        return Plan::of(*step.configured).recipe;
    const Operands operands = step.operands();
    check_call(*step.kind, operands, step.options);
    Recipe part =
        empty_recipe(*step.kind, step.is_derived ? context.with_variant("") : context, operands, step.options);
    part.storages = std::move(local.storages);
    step.inputs.insert(step.inputs.end(), step.outputs.begin(), step.outputs.end());
    return with_error_prefix(
        step.kind->name, [&] { return write_recipe(std::move(part), std::move(step.inputs), std::move(step.fusion)); });
}

void splice(Recipe& whole, const Recipe& part, Targets targets, const std::string& label, bool is_constant) {
    targets.resize(part.storages.size());
    for (std::size_t index = 0; index < targets.size(); ++index)
        if (const Storage& storage = part.storages[index]; !storage.slot) {
            targets[index] = {whole.storages.size()};
            whole.storages.emplace_back(storage).constant |= is_constant;
        }
    for (Launch launch : part.launches) {
        for (Binding& binding : launch.tensors)
            if (binding.storage != no_storage) {
                binding.offset += targets[binding.storage].offset;
                binding.storage = targets[binding.storage].storage;
            }
        launch.megakernel = {};
        launch.label = text("{}: {}", label, launch.label);
        whole.launches.push_back(std::move(launch));
    }
    // With two variants, an operator has one for each kind of device.
    if (!is_constant && !part.signature.empty() && part.kind->variants.size() > 2)
        whole.calls.insert(part.signature);
    whole.calls.insert(part.calls.begin(), part.calls.end());
    for (Choice choice : part.choices) {
        choice.step = choice.step.empty() ? label : label + ": " + choice.step;
        whole.choices.push_back(std::move(choice));
    }
}

/// Before all else, if any launch counts in them.
void clear_counters(Recipe& whole, std::size_t storage) {
    const auto counts = [&](const Launch& launch) {
        return launch.megakernel || std::ranges::count(launch.tensors, storage, &Binding::storage) > 0;
    };
    if (std::ranges::none_of(whole.launches, counts))
        return;
    const View counters{storage, 0, {{static_cast<std::int64_t>(whole.storages[storage].size / 4)}, DataType::s32}};
    const auto others = std::ssize(whole.launches);
    LocalStep fill{Step::of<Fill>({}, {}, counters)};
    const Targets targets = fill.localize(whole, true);
    splice(whole, write_step(whole.context, std::move(fill)), targets, "counters = fill", false);
    std::rotate(whole.launches.begin(), whole.launches.begin() + others, whole.launches.end());
}

} // namespace

Recipe spliced(Graph&& graph, bool cooperate) {
    Recipe whole = graph.take_recipe();
    const Device& device = ContextState::of(whole.context).device;
    const std::vector<Graph::Index> order = graph.order();
    const auto has_producer = [&](Graph::Index index) { return graph[index].fusion.producer.kind != nullptr; };
    const View counters =
        add_storage(whole, "counters", {{counter_count + std::ranges::count_if(order, has_producer)}, DataType::s32});

    std::vector<LocalStep> different;
    std::vector<std::pair<std::size_t, Targets>> uses; // For each step, which of those it is.
    for (std::int64_t taken = counter_count; const Graph::Index index : order) {
        LocalStep local{graph[index]};
        if (cooperate && device.has_device_fence && !local.step.is_constant) {
            local.step.fusion.counters = counters.slice(0, 0, counter_count);
            local.step.fusion.own_counter = has_producer(index) ? counters.slice(0, taken++, 1) : View{};
        }
        Targets targets = local.localize(whole, cooperate);
        const auto recent = different.end() - static_cast<std::ptrdiff_t>(std::min(different.size(), longest_period));
        uses.emplace_back(std::find(recent, different.end(), local) - different.begin(), std::move(targets));
        if (uses.back().first == different.size())
            different.push_back(std::move(local));
    }

    const std::size_t known_programs = whole.context.program_count();
    auto written = run_side_by_side(device, different.size(),
                                    [&](std::size_t i) { return write_step(whole.context, std::move(different[i])); });
    std::vector<Recipe> parts;
    parts.reserve(written.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        const Step& step = graph[order[i]];
        auto& [part, targets] = uses[i];
        const std::string result = whole.storages[step.dst().storage].label;
        if (part == parts.size())
            parts.push_back(
                with_error_prefix(text("making '{}'", result), [&] { return written[parts.size()].get(); }));
        splice(whole, parts[part], std::move(targets), result + " = " + step.name, step.is_constant);
    }
    // A build that has not had to wait for the compiler, as for most new shapes, does not start to for this.
    if (cooperate && device.has_megakernels)
        form_megakernels(whole, counters.storage, whole.context.program_count() > known_programs);
    clear_counters(whole, counters.storage);
    return whole;
}

} // namespace cleat::detail
