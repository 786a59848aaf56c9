#include "helpers/graph/megakernels.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/compile/side_by_side.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace cleat::detail {

namespace {

/// More would save few launches, and one thread assembles all the parts of a megakernel.
constexpr std::size_t most_parts = 8;
/// With fewer, what a run would save does not repay the time to assemble them.
constexpr std::size_t fewest_launches = 16;
/// Of all a sequence's different megakernels. Assembling more would take longer than compiling its programs did.
constexpr std::size_t most_assembled_parts = 96;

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

/// Every work-group takes as much of a compute unit as the largest part's. Still, all of a part's tiles must run at
/// once, and other work-groups in two waves.
bool fit_together(const Device& device, Parts parts, bool reads_ptx) {
    constexpr std::size_t usual_registers = 96, drivers_local_bytes = 1024;
    std::size_t group_size = 0, registers = usual_registers, local_bytes = 0, at_once = 0, argument_bytes = 0;
    for (const Launch* part : parts) {
        const PtxEntry* const entry = reads_ptx ? part->kernel->ptx() : nullptr;
        if (reads_ptx && entry == nullptr)
            return false;
        group_size = std::max(group_size, part->kernel->group_size());
        registers = std::max(registers, part->kernel->registers());
        const std::size_t reported = std::max(part->kernel->local_bytes(), drivers_local_bytes) - drivers_local_bytes;
        local_bytes = std::max(local_bytes, reads_ptx ? entry->local_bytes : reported);
        at_once = std::max(at_once, part->kernel->registers() > 0 ? part->groups : (part->groups + 1) / 2);
        argument_bytes += 16 * (part->tensors.size() + 2) + part->scalars.size();
    }
    const std::size_t per_unit =
        device.gpu->unit.groups_at_once(static_cast<std::int64_t>(group_size * registers),
                                        static_cast<std::int64_t>(local_bytes + drivers_local_bytes));
    return at_once <= per_unit * device.compute_units && argument_bytes <= device.max_argument_bytes;
}

/// How many of the first launches to take. Layers that repeat should repeat their megakernel.
std::size_t leading_parts(const Recipe& recipe, Parts launches, bool reads_ptx) {
    const Device& device = ContextState::of(recipe.context).device;
    // Only the first part is spread evenly over the compute units, which a long one needs.
    const auto can_join = [&](std::size_t next) {
        return launches.front() != nullptr && launches[next] != nullptr && is_short(recipe, *launches[next]) &&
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

/// None where more than 30% of the launches would remain: the device then takes longer than the host anyway.
/// Unless it `reads_ptx`, it assumes the best of each kernel.
std::vector<Parts> choose_runs(const Recipe& recipe, Parts launches, bool reads_ptx) {
    if (launches.size() < fewest_launches)
        return {};
    std::vector<Parts> runs;
    std::set<std::vector<const Kernel*>> different;
    std::size_t remaining = 0, assembled = 0;
    for (Parts rest = launches; !rest.empty(); ++remaining) {
        const std::size_t count = leading_parts(recipe, rest, reads_ptx);
        if (count > 1 && different.insert(kernels_of(runs.emplace_back(rest.first(count)))).second)
            assembled += count;
        rest = rest.subspan(count);
    }
    const bool is_too_much = reads_ptx && assembled > most_assembled_parts;
    return 10 * remaining <= 3 * launches.size() && !is_too_much ? runs : std::vector<Parts>{};
}

void read_side_by_side(const Device& device, Parts launches) {
    std::vector<const Kernel*> kernels;
    for (const Launch* launch : launches)
        if (launch != nullptr && std::ranges::count(kernels, launch->kernel.get()) == 0)
            kernels.push_back(launch->kernel.get());
    run_side_by_side(device, kernels.size(), [&](std::size_t index) { std::ignore = kernels[index]->ptx(); });
}

void build_side_by_side(const Context& context, std::span<const Parts> runs) {
    std::vector<std::vector<const Kernel*>> different;
    for (const Parts parts : runs)
        if (std::ranges::count(different, kernels_of(parts)) == 0)
            different.push_back(kernels_of(parts));
    // The longest first, since the others can be built beside it.
    std::ranges::stable_sort(different, std::greater{}, std::ranges::size);
    const auto build = [&](std::size_t index) { ContextState::megakernel(context, different[index]); };
    run_side_by_side(ContextState::of(context).device, different.size(), build);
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

void form_megakernels(Recipe& recipe, std::size_t counters, bool may_compile) {
    const std::vector<Launch*> launches = launches_of_run(recipe);
    if (choose_runs(recipe, launches, false).empty()) // Reading the PTX would add milliseconds to a warm start.
        return;
    if (may_compile)
        read_side_by_side(ContextState::of(recipe.context).device, launches);
    const std::vector<Parts> runs = choose_runs(recipe, launches, true);
    if (may_compile)
        build_side_by_side(recipe.context, runs);
    const Context context = recipe.context.without_compiling();
    std::size_t& counted = recipe.storages[counters].size;
    for (const Parts parts : runs)
        if (std::shared_ptr<const Kernel> kernel = ContextState::megakernel(context, kernels_of(parts))) {
            parts.front()->megakernel = {
                std::make_shared<const Launch>(whole_of(parts, std::move(kernel), {counters, counted})), parts.size()};
            counted += counter_pitch * parts.size();
        }
}

} // namespace cleat::detail
