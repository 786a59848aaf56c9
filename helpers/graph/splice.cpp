#include "helpers/graph/splice.hpp"

#include <cleat/tensor/fill.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>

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
    part.recipe =
        with_error_prefix(step.kind->name, [&] { return write_recipe(part.recipe, step.inputs, step.fusion); });
    return part;
}

/// Each result is the part or its Error.
std::vector<std::future<ConfiguredStep>> run_side_by_side(const Device& device,
                                                          std::vector<std::packaged_task<ConfiguredStep()>> tasks) {
    std::vector<std::future<ConfiguredStep>> results;
    for (auto& task : tasks)
        results.push_back(task.get_future());
    static const std::size_t cores = std::thread::hardware_concurrency(); // It reads a file.
    std::atomic<std::size_t> next = 0;
    // Each thread starts the next, so that few start where there is nothing to compile. Under the default policy, one
    // that cannot be started leaves its share to the others.
    const std::function<void(std::size_t)> work = [&](std::size_t threads) {
        const std::future<void> others =
            threads > 1 && next + 1 < tasks.size() ? std::async(work, threads - 1) : std::future<void>{};
        for (std::size_t task = next++; task < tasks.size(); task = next++)
            tasks[task]();
    };
    // Oclgrind, the simulator, crashes or hangs if two threads compile at once.
    work(device.kind == Device::Kind::simulator ? 1 : cores);
    return results;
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
        launch.label = label + ": " + launch.label;
        whole.launches.push_back(std::move(launch));
    }
    for (Choice& choice : part.recipe.choices) {
        choice.step = choice.step.empty() ? label : label + ": " + choice.step;
        whole.choices.push_back(std::move(choice));
    }
}

/// Before all else, if any launch counts in them.
void clear_counters(Recipe& whole, const View& counters) {
    const auto counts = [&](const Launch& launch) {
        return std::ranges::count(launch.tensors, counters.storage, &Binding::storage) > 0;
    };
    if (std::ranges::none_of(whole.launches, counts))
        return;
    const auto others = std::ssize(whole.launches);
    splice(whole, write_step(whole, Step::of<Fill>({}, {}, counters), true), "counters = fill", false);
    std::rotate(whole.launches.begin(), whole.launches.begin() + others, whole.launches.end());
}

} // namespace

Recipe spliced(const Graph& graph, bool cooperate) {
    Recipe whole = graph.recipe();
    const Device& device = ContextState::of(whole.context).device;
    const std::vector<Graph::Index> order = graph.order();
    const auto has_producer = [&](Graph::Index index) { return graph[index].fusion.producer.kind != nullptr; };
    const View counters =
        add_storage(whole, "counters", {{counter_count + std::ranges::count_if(order, has_producer)}, DataType::s32});

    std::vector<std::packaged_task<ConfiguredStep()>> tasks;
    std::int64_t taken = counter_count;
    for (const Graph::Index index : order)
        tasks.emplace_back([&, index, own = has_producer(index) ? counters.slice(0, taken++, 1) : View{}] {
            Step step = graph[index];
            if (cooperate && device.has_device_fence && !step.is_constant) {
                step.fusion.counters = counters.slice(0, 0, counter_count);
                step.fusion.own_counter = own;
            }
            return write_step(whole, std::move(step), cooperate);
        });
    std::vector<std::future<ConfiguredStep>> parts = run_side_by_side(device, std::move(tasks));

    for (std::size_t i = 0; i < order.size(); ++i) {
        const Step& step = graph[order[i]];
        const std::string result = whole.storages[step.dst().storage].label;
        splice(whole, with_error_prefix(text("making '{}'", result), [&] { return parts[i].get(); }),
               result + " = " + step.name, step.is_constant);
    }
    clear_counters(whole, counters);
    return whole;
}

} // namespace cleat::detail
