// Finding memory for what `prepare` derives: the caller's, another Prepared's, or new.
#include "helpers/device/fork.hpp"
#include "helpers/execute/executor.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace cleat {

using namespace detail;

namespace {

std::shared_ptr<PreparedState> blank_state(const Plan& plan) {
    auto state = make_driver_state<PreparedState>();
    state->fingerprint = plan.fingerprint;
    state->context = plan.recipe.context.handle();
    state->segments.resize(plan.segments.size());
    return state;
}

/// Gives `state` the segments of `other` that it lacks. Returns whether there were any.
bool share_segments(const Plan& plan, PreparedState& state, const PreparedState& other) {
    std::unordered_map<std::size_t, const SegmentMemory*> by_key;
    for (const SegmentMemory& segment : other.segments)
        by_key.emplace(segment.key, &segment);
    bool shares = false;
    for (std::size_t i = 0; i < plan.segments.size(); ++i)
        if (const auto found = by_key.find(plan.segments[i].key);
            state.segments[i].buffer() == nullptr && found != by_key.end()) {
            state.segments[i] = {found->first, retained<cl::Buffer>(found->second->buffer()), found->second->offset};
            shares = true;
        }
    for (const LentRegion& lent : other.lent)
        if (std::ranges::any_of(state.segments, [&](const auto& one) { return one.buffer() == lent.tensor.buffer; }))
            state.lent.push_back(lent);
    return shares;
}

std::vector<bool> segments_had(const PreparedState& state) {
    std::vector<bool> had;
    for (const SegmentMemory& segment : state.segments)
        had.push_back(segment.buffer() != nullptr);
    return had;
}

/// For the segments that have no memory yet.
void place_segments(const Plan& plan, PreparedState& state, const ITensorPack& pack, bool may_allocate) {
    for (const Region& region : plan.regions)
        if (region.lifetime == MemoryLifetime::Persistent)
            if (const Tensor tensor = pack.find(region.slot); tensor.buffer != nullptr)
                state.lent.push_back({region, tensor});
    // Few buffers make launches cheaper, but what is shared must not be allocated again.
    const bool shares = std::ranges::count(segments_had(state), true) > 0;
    std::map<std::size_t, AuxTensorHandler> wholes;
    for (std::size_t i = 0; i < plan.segments.size(); ++i) {
        if (state.segments[i].buffer() != nullptr)
            continue;
        const auto [storage, key] = plan.segments[i];
        const Address& address = plan.addresses[storage];
        Region region = plan.regions[address.region];
        if (shares) {
            region.size = plan.recipe.storages[storage].size;
            const AuxTensorHandler own{region, pack, state.context, may_allocate};
            state.segments[i] = {key, retained<cl::Buffer>(own.tensor().buffer), 0};
        } else {
            const Tensor whole =
                wholes.try_emplace(address.region, region, pack, state.context, may_allocate).first->second.tensor();
            state.segments[i] = {key, retained<cl::Buffer>(whole.buffer), whole.offset + address.offset};
        }
    }
}

} // namespace

Prepared Operator::prepare(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options) const {
    return with_error_prefix(name(), [&] {
        std::shared_ptr<PreparedState> state = blank_state(*plan_);
        std::vector<cl_event> wait_for{options.wait_for.begin(), options.wait_for.end()};
        const auto is_lent = [&](const MemoryInfo& need) {
            return need.lifetime == MemoryLifetime::Persistent && pack.find(need.slot).buffer != nullptr;
        };
        if (std::ranges::none_of(workspace(), is_lent))
            for (const Prepared& other : options.share_with)
                if (share_segments(*plan_, *state, *other.state_))
                    wait_for.push_back(other.state_->ready());
        std::optional<Pass> rest;
        if (wait_for.size() > options.wait_for.size())
            rest = plan_->prepare_without(segments_had(*state));
        if (!rest)
            state = blank_state(*plan_);

        place_segments(*plan_, *state, pack, options.allocate);
        cl::Event ready;
        Executor{*plan_, rest ? *rest : plan_->prepare, queue, pack, options.allocate, state.get()}.enqueue(
            wait_for, &ready(), options);
        state->ready = std::move(ready);
        // Another queue may wait for the event only once this one has been flushed.
        check(clFlush(queue), "clFlush");
        if (options.event != nullptr) {
            check(clRetainEvent(state->ready()), "clRetainEvent");
            *options.event = state->ready();
        }
        return Prepared{std::move(state)};
    });
}

std::optional<Prepared> Operator::adopt(const Prepared& prepared) const {
    return with_error_prefix(name(), [&]() -> std::optional<Prepared> {
        std::shared_ptr<PreparedState> state = blank_state(*plan_);
        share_segments(*plan_, *state, *prepared.state_);
        if (prepared.state_->context != state->context || prepared.state_->segments.size() != state->segments.size() ||
            std::ranges::count(segments_had(*state), false) > 0)
            return std::nullopt;
        state->ready = retained<cl::Event>(prepared.state_->ready());
        return Prepared{std::move(state)};
    });
}

} // namespace cleat
