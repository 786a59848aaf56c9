#include "helpers/recipe/builder.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <utility>

namespace cleat::detail {
namespace {

/// A GPU's cache line.
constexpr std::size_t scratch_alignment = 128;

/// A stride that is never taken, as along an axis of one element, may be anything. Kernels multiply it all the same.
TensorInfo with_bounded_strides(TensorInfo info) {
    for (std::int64_t& stride : info.strides)
        stride = std::min(stride, max_elements);
    return info;
}

/// From a launch to the nearest `fit_groups`. It is no Error, so that `attempt` lets it through.
struct GroupTooLarge : std::exception {
    explicit GroupTooLarge(std::size_t allowed) : limit{allowed} {}
    std::size_t limit;
};

ProgramSource for_device(ProgramSource source, const Device& device) {
    source.define("CPU_DEVICE", device.runs_on_cpu() ? 1 : 0).define("HAS_PTX", device.has_ptx ? 1 : 0);
    if (device.has_sm_80)
        source.define("HAS_SM_80", 1);
    if (device.has_intel_sub_groups)
        source.define("HAS_INTEL_SUB_GROUPS", 1);
    if (device.groups_along_z)
        source.define("GROUPS_ALONG_Z", 1);
    if (device.avoids_forced_inlining)
        source.define("NO_FORCED_INLINING", 1);
    return source;
}

} // namespace

View add_storage(Recipe& recipe, std::string label, const TensorInfo& info, std::optional<Slot> slot) {
    const std::size_t alignment = slot ? info.alignment : std::max(info.alignment, scratch_alignment);
    recipe.storages.push_back(
        {std::move(label), slot, info.bytes(), alignment, info.constant, !slot && !info.constant});
    return {recipe.storages.size() - 1, 0, info};
}

Builder::Builder(Recipe recipe, Arguments operands, Fusion fusion, Counters counters)
    : recipe_{std::move(recipe)}, device_{&ContextState::of(recipe_.context).device},
      forced_{recipe_.context.variant().empty() ? nullptr : &find_variant(recipe_.context.variant())},
      operands_{std::move(operands)}, fusion_{std::move(fusion)}, counters_{std::move(counters)} {
    for (auto& [slot, view] : operands_)
        view.info = with_bounded_strides(std::move(view.info));
}

std::vector<View> Builder::numbered_operands(Slot slot) const {
    std::vector<View> views;
    while (View view = operand(slot[views.size()]))
        views.push_back(std::move(view));
    return views;
}

View Builder::scratch(const TensorInfo& info) {
    if (info.elements() > max_elements || info.bytes() > device().max_allocation)
        fail(ErrorCode::unsupported, "it needs {} as workspace, past the limit of {} elements or {} bytes",
             to_string(info), max_elements, device().max_allocation);
    return add_storage(recipe_, "scratch", info);
}

void Builder::launch(const ProgramSource& source, const KernelCall& call, std::vector<std::byte> scalars) {
    if (call.groups == 0)
        return;
    if (source.group_size > device().max_group_size)
        fail(ErrorCode::unsupported, "{} needs work-groups of {}; the device allows {}", call.name, source.group_size,
             device().max_group_size);
    Launch launch{.kernel = nullptr,
                  .label = text("{}{}{}{}", source.first_file, source.first_file.empty() ? "" : " + ", source.file,
                                source.options),
                  .groups = static_cast<std::size_t>(call.groups),
                  .tensors = {},
                  .scalars = std::move(scalars)};
    launch.tensors.reserve(call.reads.size() + call.writes.size() + call.operands.size());
    for (const std::vector<View>* views : {&call.reads, &call.writes, &call.operands})
        for (const View& view : *views) {
            const bool has_memory = view && view.info.elements() > 0;
            launch.tensors.push_back({has_memory ? view.storage : no_storage, view.offset, views == &call.writes});
        }

    ProgramSource program = for_device(source, device());
    launch.buffers = source.needs_own_buffers ? 0 : share_buffers(launch.tensors);
    if (launch.buffers > 0) {
        launch.unshared = std::make_shared<const ProgramSource>(program);
        program.define("BUFFERS", static_cast<std::int64_t>(launch.buffers));
    }
    const bool is_draft = !recipe_.draft_of.empty() && ContextState::compiles(context());
    if (is_draft && !ContextState::of(context()).programs.has_answer(program)) {
        launch.pending = std::make_shared<const PendingKernel>(
            PendingKernel{std::move(program), std::string{call.name}, recipe_.draft_of + ": " + recipe_.name});
    } else {
        launch.kernel = ContextState::kernel(context(), program, call.name);
        if (!launch.kernel->fits_its_group(device()))
            throw GroupTooLarge{launch.kernel->group_limit()};
    }
    recipe_.launches.push_back(std::move(launch));
    for (const View& written : call.writes)
        std::erase_if(derived_, [&](const Derived& derived) { return derived.source.storage == written.storage; });
}

std::size_t Builder::share_buffers(std::vector<Binding>& tensors) const {
    if (!device().shares_buffer_arguments || tensors.size() > most_sharing_tensors)
        return 0;
    std::vector<std::size_t> buffers;
    for (Binding& tensor : tensors) {
        if (tensor.storage == no_storage)
            continue;
        const std::size_t buffer = recipe_.storages[tensor.storage].is_temporary ? no_storage : tensor.storage;
        tensor.buffer = static_cast<std::uint8_t>(std::ranges::find(buffers, buffer) - buffers.begin());
        if (tensor.buffer == buffers.size())
            buffers.push_back(buffer);
    }
    return buffers.size() <= most_shared_buffers && buffers.size() + 2 <= tensors.size() ? buffers.size() : 0;
}

void Builder::repeat(std::int64_t count, const std::function<void()>& body) {
    if (count > 0)
        body(); // Apart from the rest, because it may derive what they only use.
    const std::size_t first = recipe_.launches.size();
    if (count > 1)
        body();
    if (const std::size_t launches = recipe_.launches.size() - first; launches > 0)
        recipe_.launches.back().loop = {launches, static_cast<std::size_t>(count - 2)};
}

View Builder::memoized(const View& source, std::int64_t key, const std::function<View()>& make) {
    for (const Derived& derived : derived_)
        if (derived.key == key && derived.source == source)
            return derived.result;
    View result = make();
    derived_.push_back({source, key, result});
    return result;
}

void Builder::record(Choice choice) {
    if (std::ranges::count(recipe_.choices, choice) == 0)
        recipe_.choices.push_back(std::move(choice));
}

Builder::Checkpoint Builder::checkpoint() const {
    return {recipe_.storages.size(), recipe_.launches.size(), recipe_.choices.size()};
}

void Builder::roll_back(const Checkpoint& since) {
    recipe_.storages.resize(since.storages);
    recipe_.launches.resize(since.launches);
    recipe_.choices.resize(since.choices);
    std::erase_if(derived_, [&](const Derived& derived) { return derived.result.storage >= since.storages; });
}

std::optional<Error> Builder::attempt(const std::function<void()>& work) {
    const Checkpoint start = checkpoint();
    try {
        work();
        return std::nullopt;
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported && error.code() != ErrorCode::build_failed)
            throw;
        roll_back(start);
        return error;
    }
}

void Builder::fit_groups(const std::function<void()>& work) {
    const Checkpoint start = checkpoint();
    try {
        work();
    } catch (const GroupTooLarge& refusal) {
        roll_back(start);
        Device narrower = device();
        narrower.max_group_size = refusal.limit;
        const auto restore = [this](const Device* wider) { device_ = wider; };
        const std::unique_ptr<const Device, decltype(restore)> wider{std::exchange(device_, &narrower), restore};
        fit_groups(work);
    }
}

} // namespace cleat::detail
