#include "helpers/graph/megakernels.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/compile/side_by_side.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <set>
#include <utility>

namespace cleat::detail {

namespace {

/// More would save few launches, and one thread assembles all the parts of a megakernel.
constexpr std::size_t most_parts = 8;
/// With fewer, what a run would save does not repay the time to assemble them.
constexpr std::size_t fewest_launches = 16;
/// In all a sequence's different megakernels. More would add over a second to a cold start.
constexpr std::size_t most_assembled_kernels = 32;

using Parts = std::span<Launch* const>;

/// The launches of a run. A null keeps those of a loop apart from their neighbours.
std::vector<Launch*> launches_of_run(Recipe& recipe) {
    std::vector<Launch*> launches;
    for (Launch& launch : recipe.launches)
        if (!recipe.is_in_prepare(launch)) {
            launches.push_back(&launch);
            std::fill_n(launches.rbegin(), launch.loop.launches, nullptr);
        }
    return launches;
}

/// Whether memory could move all its tensors in a microsecond.
bool is_short(const Recipe& recipe, const Launch& launch) {
    std::set<std::size_t> storages;
    double bytes = 0;
    for (const Binding& binding : launch.tensors)
        if (binding.storage != no_storage && storages.insert(binding.storage).second)
            bytes += static_cast<double>(recipe.storages[binding.storage].size);
    return bytes < ContextState::of(recipe.context).device.gpu->costs.bytes_per_us;
}

/// It is no product or attention, and a part of the device can run all of it at once.
bool is_light(const Device& device, const Launch& launch) {
    return launch.kernel->registers() == 0 && !launch.kernel->is_persistent() &&
           std::cmp_less_equal(launch.groups, 2 * device.compute_units);
}

/// Only the first part is spread evenly over the compute units, which most long ones need.
bool may_land_anywhere(const Recipe& recipe, const Launch& launch) {
    constexpr std::size_t few_groups = 8;
    return launch.kernel->is_persistent() || launch.groups <= few_groups || is_short(recipe, launch);
}

/// Every work-group takes as much of a compute unit as the largest part's.
std::size_t groups_per_unit(const Device& device, Parts parts, bool reads_ptx) {
    constexpr std::size_t usual_registers = 96, drivers_local_bytes = 1024;
    std::size_t group_size = 0, registers = 0, local_bytes = 0;
    for (const Launch* part : parts) {
        const Kernel& kernel = *part->kernel;
        group_size = std::max(group_size, kernel.group_size());
        registers = std::max(registers, kernel.registers());
        const std::size_t reported = std::max(kernel.local_bytes(), drivers_local_bytes) - drivers_local_bytes;
        local_bytes = std::max(local_bytes, reads_ptx ? kernel.ptx()->local_bytes : reported);
    }
    // Kernels with no estimate make do with fewer where that leaves room for a second work-group.
    registers = std::max(
        registers, std::min(usual_registers, static_cast<std::size_t>(device.gpu->unit.registers) / 2 / group_size));
    return device.gpu->unit.groups_at_once(static_cast<std::int64_t>(group_size * registers),
                                           static_cast<std::int64_t>(local_bytes + drivers_local_bytes));
}

/// All of a part's tiles must run at once, and other work-groups in two waves.
bool fit_together(const Device& device, Parts parts, bool reads_ptx) {
    std::size_t at_once = 0, argument_bytes = 0;
    for (const Launch* part : parts) {
        if (reads_ptx && part->kernel->ptx() == nullptr)
            return false;
        at_once = std::max(at_once, part->kernel->registers() > 0 ? part->groups : (part->groups + 1) / 2);
        argument_bytes += 16 * (part->tensors.size() + 2) + part->scalars.size();
    }
    return at_once <= groups_per_unit(device, parts, reads_ptx) * device.compute_units &&
           argument_bytes <= device.max_argument_bytes;
}

/// How many of the first launches to take. Layers that repeat should repeat their megakernel.
std::size_t leading_parts(const Recipe& recipe, Parts launches, bool reads_ptx) {
    const Device& device = ContextState::of(recipe.context).device;
    const auto can_join = [&](std::size_t next) {
        return launches.front() != nullptr && launches[next] != nullptr && may_land_anywhere(recipe, *launches[next]) &&
               fit_together(device, launches.first(next + 1), reads_ptx);
    };
    std::size_t count = 1;
    while (count < std::min(launches.size(), most_parts) && can_join(count))
        ++count;
    for (std::size_t period = count; count < launches.size() && count > 1 && 2 * period > count; --period)
        if (launches[period] != nullptr && launches[period]->kernel == launches.front()->kernel)
            return period;
    return count;
}

std::vector<const Kernel*> kernels_of(Parts parts) {
    std::vector<const Kernel*> kernels;
    for (const Launch* part : parts)
        kernels.push_back(part->kernel.get());
    return kernels;
}

/// None where more than a quarter of the launches would remain: the device then takes longer than the host anyway. But
/// it gains too where most are persistent, and fetch weights while the part before ends. Unless it `reads_ptx`, it
/// assumes the best of each kernel.
std::vector<Parts> choose_runs(const Recipe& recipe, Parts launches, bool reads_ptx) {
    std::vector<Parts> runs;
    std::size_t remaining = 0;
    for (Parts rest = launches; !rest.empty(); ++remaining) {
        const std::size_t count = leading_parts(recipe, rest, reads_ptx);
        if (count > 1)
            runs.push_back(rest.first(count));
        rest = rest.subspan(count);
    }
    const auto is_persistent = [](const Launch* launch) {
        return launch != nullptr && launch->kernel->is_persistent();
    };
    const bool mostly_streams = 2 * std::ranges::count_if(launches, is_persistent) > std::ssize(launches);
    return mostly_streams || 4 * remaining <= launches.size() ? runs : std::vector<Parts>{};
}

/// One run for each megakernel that is to be assembled: those that save the most launches for their kernels.
std::vector<Parts> worth_assembling(std::span<const Parts> runs) {
    struct Candidate {
        Parts parts;
        std::vector<const Kernel*> kernels;
        std::size_t different, saved = 0;
    };
    std::vector<Candidate> candidates;
    for (const Parts parts : runs) {
        const std::vector<const Kernel*> kernels = kernels_of(parts);
        auto same = std::ranges::find(candidates, kernels, &Candidate::kernels);
        if (same == candidates.end())
            same = candidates.insert(same, {parts, kernels, std::set(kernels.begin(), kernels.end()).size()});
        same->saved += parts.size() - 1;
    }
    std::ranges::stable_sort(candidates, [](const Candidate& left, const Candidate& right) {
        return left.saved * right.different > right.saved * left.different;
    });
    std::vector<Parts> chosen;
    for (std::size_t assembled = 0; const Candidate& candidate : candidates) {
        assembled += candidate.different;
        if (assembled > most_assembled_kernels)
            break;
        chosen.push_back(candidate.parts);
    }
    return chosen;
}

void read_side_by_side(const Device& device, Parts launches) {
    std::vector<const Kernel*> kernels;
    for (const Launch* launch : launches)
        if (launch != nullptr && std::ranges::count(kernels, launch->kernel.get()) == 0)
            kernels.push_back(launch->kernel.get());
    run_side_by_side(device, kernels.size(), [&](std::size_t index) { std::ignore = kernels[index]->ptx(); });
}

std::shared_ptr<const Kernel> megakernel_of(const Context& context, Parts parts) {
    return ContextState::megakernel(context, kernels_of(parts),
                                    groups_per_unit(ContextState::of(context).device, parts, true));
}

void build_side_by_side(const Context& context, std::span<const Parts> runs) {
    run_side_by_side(ContextState::of(context).device, runs.size(),
                     [&](std::size_t index) { megakernel_of(context, runs[index]); });
}

Launch whole_of(Parts parts, std::shared_ptr<const Kernel> kernel, Binding counters) {
    std::vector<std::uint32_t> counts;
    for (const Launch* part : parts)
        counts.push_back(static_cast<std::uint32_t>(part->groups));
    const std::span scalars = std::as_bytes(std::span{counts});
    return {.kernel = std::move(kernel),
            .label = {},
            .groups = std::reduce(counts.begin(), counts.end()),
            .tensors = {counters},
            .scalars = {scalars.begin(), scalars.end()}};
}

} // namespace

std::size_t hoist_independent_launches(Recipe& recipe, std::size_t counters) {
    const Device& device = ContextState::of(recipe.context).device;
    std::vector<Launch*> independent;
    std::vector<bool> is_read(recipe.storages.size()), is_written(recipe.storages.size());
    is_written[counters] = true;
    const auto conflicts = [&](const Binding& tensor) {
        return tensor.storage != no_storage &&
               (is_written[tensor.storage] || (tensor.writes && is_read[tensor.storage]));
    };
    const std::vector<Launch*> launches = launches_of_run(recipe);
    for (auto next = launches.begin(); const Launch& launch : recipe.launches) {
        if (recipe.is_in_prepare(launch))
            continue;
        Launch* const movable = *next++;
        // One place is left for the launch that clears the counters.
        if (movable != nullptr && independent.size() + 1 < most_parts && is_light(device, launch) &&
            std::ranges::none_of(launch.tensors, conflicts))
            independent.push_back(movable);
        for (const Binding& tensor : launch.tensors)
            if (tensor.storage != no_storage)
                (tensor.writes ? is_written : is_read)[tensor.storage] = true;
    }
    if (independent.size() < 2 || launches.size() < fewest_launches)
        return 0;

    std::vector<Launch> prepare, early, late;
    for (Launch& launch : recipe.launches)
        (recipe.is_in_prepare(launch)                   ? prepare
         : std::ranges::count(independent, &launch) > 0 ? early
                                                        : late)
            .push_back(std::move(launch));
    recipe.launches = std::move(prepare);
    for (std::vector<Launch>* rest : {&early, &late})
        std::ranges::move(*rest, std::back_inserter(recipe.launches));
    return independent.size();
}

void form_parallel_megakernel(Recipe& recipe, std::size_t independent, bool may_compile) {
    std::vector<Launch*> parts = launches_of_run(recipe);
    parts.resize(independent);
    if (!fit_together(ContextState::of(recipe.context).device, parts, true))
        return;
    if (auto kernel = megakernel_of(may_compile ? recipe.context : recipe.context.without_compiling(), parts))
        parts.front()->megakernel = {std::make_shared<const Launch>(whole_of(parts, std::move(kernel), {})),
                                     independent};
}

void form_megakernels(Recipe& recipe, std::size_t independent, std::size_t counters, bool may_compile) {
    const std::vector<Launch*> all = launches_of_run(recipe);
    const Parts launches = Parts{all}.subspan(independent);
    // Reading the PTX would add milliseconds to a warm start.
    if (all.size() < fewest_launches || choose_runs(recipe, launches, false).empty())
        return;
    if (may_compile)
        read_side_by_side(ContextState::of(recipe.context).device, launches);
    const std::vector<Parts> runs = choose_runs(recipe, launches, true);
    if (may_compile)
        build_side_by_side(recipe.context, worth_assembling(runs));
    const Context context = recipe.context.without_compiling();
    std::size_t& counted = recipe.storages[counters].size;
    for (const Parts parts : runs)
        if (std::shared_ptr<const Kernel> kernel = megakernel_of(context, parts)) {
            parts.front()->megakernel = {
                std::make_shared<const Launch>(whole_of(parts, std::move(kernel), {counters, counted})), parts.size()};
            counted += counter_pitch * parts.size();
        }
}

} // namespace cleat::detail
