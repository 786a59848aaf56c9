#include "helpers/graph/splice.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace cleat::detail {
namespace {

/// Oclgrind, the simulator, crashes or hangs if two threads compile at once.
std::size_t threads_to_compile_for(const Device& device) {
    return device.kind == Device::Kind::simulator ? 1 : std::thread::hardware_concurrency();
}

/// Each result is the operator or its Error.
std::vector<std::future<Operator>> configure_all(std::span<const Step> steps, std::size_t threads) {
    std::vector<std::packaged_task<Operator()>> tasks;
    std::vector<std::future<Operator>> results;
    for (const Step& step : steps)
        results.push_back(tasks.emplace_back(std::cref(step.configure)).get_future());

    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t task = next++; task < tasks.size(); task = next++)
            tasks[task]();
    };
    // Under the default policy, a thread that cannot be started leaves its share to the others.
    std::vector<std::future<void>> workers;
    while (workers.size() + 1 < std::min(threads, tasks.size()))
        workers.push_back(std::async(work));
    work();
    return results;
}

void splice(Recipe& whole, const Step& step, const Recipe& part) {
    const std::string label = step.result.empty() ? part.name : step.result + " = " + part.name;
    std::vector<Binding> targets;
    for (Storage storage : part.storages) {
        targets.push_back(storage.slot ? step.operands.at(*storage.slot) : Binding{whole.storages.size()});
        storage.constant |= step.constant;
        if (!storage.slot)
            whole.storages.push_back(std::move(storage));
    }
    for (Launch launch : part.launches) {
        for (Binding& binding : launch.tensors)
            if (binding.storage != no_storage) {
                binding.offset += targets[binding.storage].offset;
                binding.storage = targets[binding.storage].storage;
            }
        launch.label = label + ": " + launch.label;
        whole.launches.push_back(std::move(launch));
    }
    for (Choice choice : part.choices) {
        choice.step = choice.step.empty() ? label : label + ": " + choice.step;
        whole.choices.push_back(std::move(choice));
    }
}

} // namespace

Recipe spliced(Recipe whole, std::span<const Step> steps) {
    std::vector<std::future<Operator>> parts =
        configure_all(steps, threads_to_compile_for(ContextState::of(whole.context).device));
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Operator part = with_error_prefix(text("making '{}'", steps[i].result), [&] { return parts[i].get(); });
        splice(whole, steps[i], Plan::of(part).recipe);
    }
    return whole;
}

} // namespace cleat::detail
