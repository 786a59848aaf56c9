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

/// A step's recipe, and where its first storages, which have slots, lie among those of the whole.
struct ConfiguredStep {
    Recipe recipe;
    std::vector<Binding> targets{};
};

ConfiguredStep as_configured(const Step& step, const Operator& op) {
    ConfiguredStep part{Plan::of(op).recipe};
    for (const Storage& storage : part.recipe.storages) {
        const Slot slot = storage.slot.value_or(Slot{});
        const View& view = step.inputs[slot] ? step.inputs[slot] : step.outputs[slot];
        part.targets.push_back({view.storage, view.offset});
    }
    return part;
}

ConfiguredStep write_step(const Recipe& whole, Step step, bool cooperate) {
    if (step.configured)
        return as_configured(step, *step.configured);
    const Operands operands = step.operands();
    check_call(*step.kind, operands, step.options);
    ConfiguredStep part{empty_recipe(*step.kind, step.is_derived ? whole.context.with_variant("") : whole.context,
                                     operands, step.options)};
    constexpr std::size_t usual_storages = 8;
    part.recipe.storages.reserve(usual_storages);
    part.targets.reserve(usual_storages);
    const auto localize = [&](View& view, bool /*writes*/) {
        Storage& storage = part.recipe.storages.emplace_back(whole.storages[view.storage]);
        storage.slot = Slot{};
        storage.is_temporary &= cooperate;
        part.targets.push_back({std::exchange(view.storage, part.targets.size())});
    };
    Step::for_each_view(step, localize);
    for (View* counters : {&step.fusion.counters, &step.fusion.own_counter})
        if (*counters)
            localize(*counters, true);
    step.inputs.insert(step.inputs.end(), step.outputs.begin(), step.outputs.end());
    part.recipe = with_error_prefix(step.kind->name, [&] {
        return write_recipe(std::move(part.recipe), std::move(step.inputs), std::move(step.fusion));
    });
    return part;
}

void splice(Recipe& whole, ConfiguredStep part, const std::string& label, bool is_constant) {
    part.targets.resize(part.recipe.storages.size());
    for (std::size_t index = 0; index < part.targets.size(); ++index)
        if (Storage& storage = part.recipe.storages[index]; !storage.slot) {
            part.targets[index] = {whole.storages.size()};
            storage.constant |= is_constant;
            whole.storages.push_back(std::move(storage));
        }
    for (Launch& launch : part.recipe.launches) {
        for (Binding& binding : launch.tensors)
            if (binding.storage != no_storage) {
                binding.offset += part.targets[binding.storage].offset;
                binding.storage = part.targets[binding.storage].storage;
            }
        launch.megakernel = {};
        launch.label = text("{}: {}", label, launch.label);
        whole.launches.push_back(std::move(launch));
    }
    // With two variants, an operator has one for each kind of device.
    if (!is_constant && !part.recipe.signature.empty() && part.recipe.kind->variants.size() > 2)
        whole.calls.insert(part.recipe.signature);
    whole.calls.merge(part.recipe.calls);
    for (Choice& choice : part.recipe.choices) {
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
    splice(whole, write_step(whole, Step::of<Fill>({}, {}, counters), true), "counters = fill", false);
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

    std::vector<View> own_counters;
    for (std::int64_t taken = counter_count; const Graph::Index index : order)
        own_counters.push_back(has_producer(index) ? counters.slice(0, taken++, 1) : View{});
    const std::size_t known_programs = whole.context.program_count();
    std::vector<std::future<ConfiguredStep>> parts = run_side_by_side(device, order.size(), [&](std::size_t i) {
        Step step = graph[order[i]];
        if (cooperate && device.has_device_fence && !step.is_constant) {
            step.fusion.counters = counters.slice(0, 0, counter_count);
            step.fusion.own_counter = own_counters[i];
        }
        return write_step(whole, std::move(step), cooperate);
    });

    for (std::size_t i = 0; i < order.size(); ++i) {
        const Step& step = graph[order[i]];
        const std::string result = whole.storages[step.dst().storage].label;
        splice(whole, with_error_prefix(text("making '{}'", result), [&] { return parts[i].get(); }),
               result + " = " + step.name, step.is_constant);
    }
    // A build that has not had to wait for the compiler, as for most new shapes, does not start to for this.
    if (cooperate && device.has_megakernels)
        form_megakernels(whole, counters.storage, whole.context.program_count() > known_programs);
    clear_counters(whole, counters.storage);
    return whole;
}

} // namespace cleat::detail
