#include "helpers/memory/plan.hpp"

#include <cleat/planner.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace cleat::detail {
namespace {

template <class Visit>
void for_each_binding(const Launch& launch, const Visit& visit) {
    for (const Binding& binding : launch.tensors)
        if (binding.storage != no_storage)
            visit(binding);
}

void split_into_passes(Plan& plan) {
    const Recipe& recipe = plan.recipe;
    for (std::size_t index = 0; index < recipe.launches.size(); ++index)
        (recipe.is_in_prepare(recipe.launches[index]) ? plan.prepare : plan.run_prepared).launches.push_back(index);
    std::vector<std::size_t>& all = plan.run_unprepared.launches;
    all = plan.prepare.launches;
    all.insert(all.end(), plan.run_prepared.launches.begin(), plan.run_prepared.launches.end());
}

/// For each storage, the first and last step of `run_unprepared` that touches it.
using LiveRanges = std::vector<std::optional<LiveRange>>;

LiveRanges compute_live_ranges(const Plan& plan) {
    LiveRanges lives(plan.recipe.storages.size());
    const auto launch_at = [&](std::size_t step) -> const Launch& {
        return plan.recipe.launches[plan.run_unprepared.launches[step]];
    };
    for (std::size_t step = 0; step < plan.run_unprepared.launches.size(); ++step) {
        for_each_binding(launch_at(step), [&](const Binding& binding) {
            const Storage& storage = plan.recipe.storages[binding.storage];
            std::optional<LiveRange>& life = lives[binding.storage];
            life = LiveRange{storage.size, life ? life->first : step, step, storage.alignment};
        });
        // What a loop takes over from before it, each repeat needs again.
        const std::size_t top = step + 1 - launch_at(step).loop.launches;
        for (std::size_t inside = top; inside <= step; ++inside)
            for_each_binding(launch_at(inside), [&](const Binding& binding) {
                if (LiveRange& life = lives[binding.storage].value(); life.first < top)
                    life.last = step;
            });
    }
    for (std::size_t step = 0; step < plan.run_unprepared.launches.size(); ++step)
        if (const Megakernel& megakernel = launch_at(step).megakernel) {
            const auto keep_to_the_end = [&](const Binding& binding) {
                LiveRange& life = lives[binding.storage].value();
                life.last = std::max(life.last, step + megakernel.parts - 1);
            };
            for_each_binding(*megakernel.whole, keep_to_the_end);
            for (std::size_t part = 0; part < megakernel.parts && megakernel.is_parallel(); ++part)
                for_each_binding(launch_at(step + part), keep_to_the_end);
        }
    return lives;
}

MemoryLifetime lifetime_of(const Plan& plan, const Storage& scratch, const LiveRange& life) {
    if (!scratch.constant)
        return MemoryLifetime::Temporary;
    return life.last < plan.prepare.launches.size() ? MemoryLifetime::Prepare : MemoryLifetime::Persistent;
}

void place_operands(Plan& plan, const LiveRanges& lives) {
    for (std::size_t index = 0; index < plan.recipe.storages.size(); ++index) {
        const Storage& storage = plan.recipe.storages[index];
        if (!storage.slot || storage.size == 0)
            continue;
        const std::string_view slot = storage.slot->name();
        std::string label = storage.label == slot ? text("'{}'", slot) : text("'{}' ({})", slot, storage.label);
        plan.addresses[index].region = plan.regions.size();
        plan.regions.push_back({*storage.slot, std::move(label), storage.size, storage.alignment, std::nullopt});
        if (lives[index] && lifetime_of(plan, storage, *lives[index]) == MemoryLifetime::Prepare) {
            plan.unused_after_prepare.push_back(*storage.slot);
            plan.regions.back().is_released = true;
        }
    }
}

/// Overlays the scratch of one lifetime in as few slots as the device's largest allocation allows.
void place_scratch(Plan& plan, const LiveRanges& lives, MemoryLifetime lifetime, Slot name) {
    std::vector<std::size_t> members;
    std::vector<LiveRange> ranges;
    std::size_t alignment = 1;
    for (std::size_t index = 0; index < lives.size(); ++index) {
        const Storage& storage = plan.recipe.storages[index];
        if (storage.slot || storage.size == 0 || !lives[index] || lifetime_of(plan, storage, *lives[index]) != lifetime)
            continue;
        members.push_back(index);
        ranges.push_back(*lives[index]);
        alignment = std::max(alignment, storage.alignment);
        if (lifetime == MemoryLifetime::Persistent)
            ranges.back().last = plan.recipe.launches.size();
        if (lifetime == MemoryLifetime::Temporary)
            plan.stats.intermediate_bytes += storage.size;
    }
    if (lifetime == MemoryLifetime::Temporary)
        plan.stats.peak_live_bytes = peak_live_bytes(ranges);

    const MemoryPlan memory = plan_memory(ranges, ContextState::of(plan.recipe.context).device.max_allocation);
    for (std::size_t i = 0; i < members.size(); ++i)
        plan.addresses[members[i]] = {plan.regions.size() + memory.placements[i].blob, memory.placements[i].offset};
    for (std::size_t blob = 0; blob < memory.blobs.size(); ++blob) {
        const Slot slot = name[blob];
        if (plan.recipe.inputs.find(slot) != nullptr || plan.recipe.outputs.find(slot) != nullptr)
            refuse("slot '{}' is reserved for the workspace", slot.name());
        plan.workspace.push_back({slot, lifetime, memory.blobs[blob], alignment});
        plan.regions.push_back({slot, text("'{}'", slot.name()), memory.blobs[blob], alignment, lifetime});
    }
}

/// A launch whose tensors were to share a buffer argument gets one for each, if the workspace took several slots.
void unshare_split_buffers(Plan& plan) {
    bool any_is_split = false;
    for (Launch& launch : plan.recipe.launches) {
        std::vector<std::optional<std::size_t>> regions(launch.buffers);
        bool is_split = false;
        if (launch.buffers > 0)
            for_each_binding(launch, [&](const Binding& binding) {
                const std::size_t region = plan.addresses[binding.storage].region;
                is_split |= std::exchange(regions[binding.buffer], region).value_or(region) != region;
            });
        if (is_split) {
            launch.kernel = ContextState::kernel(plan.recipe.context, *launch.unshared, launch.kernel->name());
            launch.buffers = 0;
            any_is_split = true;
        }
    }
    if (any_is_split)
        for (Launch& launch : plan.recipe.launches)
            launch.megakernel = {};
}

/// A run asks for every operand that it may need, touched or not, so what a pack must hold does not depend on which
/// kernels were chosen.
void list_uses(const Plan& plan, Pass& pass, bool is_run) {
    std::vector<Pass::Use> uses;
    for (std::size_t region = 0; region < plan.regions.size(); ++region)
        uses.push_back({region});
    for (const std::size_t launch : pass.launches)
        for_each_binding(plan.recipe.launches[launch], [&](const Binding& binding) {
            Pass::Use& use = uses[plan.addresses[binding.storage].region];
            (binding.writes ? use.writes : use.reads) = true;
        });
    for (Pass::Use& use : uses) {
        const Region& region = plan.regions[use.region];
        use.reads |= use.writes && std::ranges::count(plan.recipe.states, region.slot) > 0;
        if (use.reads || use.writes || (is_run && !region.lifetime && !region.is_released))
            pass.uses.push_back(use);
    }
}

std::size_t count_launches(const Plan& plan, const Pass& pass) {
    std::size_t count = 0;
    for (const std::size_t index : pass.launches) {
        const Launch& launch = plan.recipe.launches[index];
        count += 1 + launch.loop.launches * launch.loop.repeats - (launch.megakernel.parts - 1);
    }
    return count;
}

template <class Value>
void append_bytes(std::string& signature, const Value& value) {
    signature.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// What a launch does, but not to which tensors.
void append_launch(std::string& signature, const Launch& launch) {
    append_bytes(signature, launch.kernel.get());
    append_bytes(signature, launch.groups);
    append_bytes(signature, launch.loop.repeats);
    signature.append(reinterpret_cast<const char*>(launch.scalars.data()), launch.scalars.size());
    for (const Binding& binding : launch.tensors)
        append_bytes(signature, binding.storage != no_storage ? binding.offset : ~std::uint64_t{0});
}

/// A storage's key is a hash of the launches that have written it, and of the keys of what they read.
std::vector<std::size_t> keys_of_storages(const Plan& plan) {
    const Recipe& recipe = plan.recipe;
    constexpr std::hash<std::string> hash;
    std::vector<std::size_t> keys;
    std::string signature;
    for (const Storage& storage : recipe.storages) {
        signature = storage.slot.value_or(Slot{}).name();
        append_bytes(signature, recipe.context.handle());
        append_bytes(signature, storage.size);
        keys.push_back(hash(signature));
    }
    for (const std::size_t index : plan.prepare.launches) {
        signature.clear();
        append_launch(signature, recipe.launches[index]);
        for_each_binding(recipe.launches[index],
                         [&](const Binding& binding) { append_bytes(signature, keys[binding.storage]); });
        for_each_binding(recipe.launches[index], [&](const Binding& binding) {
            if (binding.writes)
                keys[binding.storage] = hash(signature += '+');
        });
    }
    return keys;
}

/// Steps with the same weights, such as the parts of a batch or tied layers, then keep one packed copy.
void read_first_of_equal_constants(Plan& plan, std::span<const std::size_t> keys) {
    std::unordered_map<std::size_t, std::size_t> first_with_key;
    for (const std::size_t index : plan.run_prepared.launches)
        for (Binding& binding : plan.recipe.launches[index].tensors)
            if (binding.storage != no_storage && plan.recipe.storages[binding.storage].constant)
                binding.storage = first_with_key.try_emplace(keys[binding.storage], binding.storage).first->second;
}

void list_segments(Plan& plan, const LiveRanges& lives, std::span<const std::size_t> keys) {
    for (std::size_t index = 0; index < lives.size(); ++index)
        if (const Storage& storage = plan.recipe.storages[index];
            !storage.slot && lives[index] && lifetime_of(plan, storage, *lives[index]) == MemoryLifetime::Persistent) {
            plan.addresses[index].segment = plan.segments.size();
            plan.segments.push_back({index, keys[index]});
        }
}

/// It leaves out the arena's layout, and launches that only fill a part of it: those depend on which megakernels the
/// context happened to have.
std::size_t take_fingerprint(const Plan& plan) {
    const auto is_temporary = [&](const Binding& binding) {
        return plan.regions[plan.addresses[binding.storage].region].lifetime == MemoryLifetime::Temporary;
    };
    const auto only_fills = [&](const Binding& binding) {
        return binding.storage == no_storage || (binding.writes && is_temporary(binding));
    };
    std::string signature = plan.recipe.name;
    append_bytes(signature, plan.recipe.context.handle());
    for (const Launch& launch : plan.recipe.launches) {
        if (std::ranges::all_of(launch.tensors, only_fills))
            continue;
        append_launch(signature, launch);
        for_each_binding(launch, [&](const Binding& binding) {
            if (is_temporary(binding))
                return;
            const Address& address = plan.addresses[binding.storage];
            append_bytes(signature, plan.regions[address.region].slot);
            append_bytes(signature, address.offset);
        });
    }
    for (const Operands* operands : {&plan.recipe.inputs, &plan.recipe.outputs})
        for (const auto& [slot, info] : *operands)
            signature.append(slot.name()).append(to_string(info));
    return std::hash<std::string>{}(signature);
}

} // namespace

Plan::Plan(Recipe source) : recipe{std::move(source)}, addresses(recipe.storages.size()) {
    split_into_passes(*this);
    const std::vector<std::size_t> keys = keys_of_storages(*this);
    read_first_of_equal_constants(*this, keys);
    const LiveRanges lives = compute_live_ranges(*this);
    place_operands(*this, lives);
    place_scratch(*this, lives, MemoryLifetime::Temporary, Slot{"temporary"});
    place_scratch(*this, lives, MemoryLifetime::Prepare, Slot{"prepare"});
    place_scratch(*this, lives, MemoryLifetime::Persistent, Slot{"persistent"});

    unshare_split_buffers(*this);
    list_segments(*this, lives, keys);
    list_uses(*this, prepare, false);
    list_uses(*this, run_prepared, true);
    list_uses(*this, run_unprepared, true);

    stats.run_launches = count_launches(*this, run_prepared);
    stats.prepare_launches = count_launches(*this, prepare);
    fingerprint = take_fingerprint(*this);
}

std::optional<Pass> Plan::prepare_without(const std::vector<bool>& had) const {
    const auto is_had = [&](std::size_t storage) {
        return addresses[storage].segment != no_segment && had[addresses[storage].segment];
    };
    std::vector<bool> is_needed(recipe.storages.size());
    for (const Segment& segment : segments)
        is_needed[segment.storage] = !is_had(segment.storage);
    const bool needs_any = std::ranges::count(had, false) > 0;

    Pass pass;
    for (const std::size_t index : prepare.launches | std::views::reverse) {
        const Launch& launch = recipe.launches[index];
        bool writes_needed = false, writes_had = false;
        for_each_binding(launch, [&](const Binding& binding) {
            writes_needed |= binding.writes && is_needed[binding.storage];
            writes_had |= binding.writes && is_had(binding.storage);
        });
        if ((writes_needed && writes_had) || (needs_any && launch.loop.launches > 0))
            return std::nullopt;
        if (!writes_needed)
            continue;
        pass.launches.push_back(index);
        for_each_binding(launch,
                         [&](const Binding& binding) { is_needed[binding.storage] = !is_had(binding.storage); });
    }
    std::ranges::reverse(pass.launches);
    list_uses(*this, pass, false);
    return pass;
}

} // namespace cleat::detail
