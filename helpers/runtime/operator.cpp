#include <cleat/operator.hpp>

#include "helpers/runtime/executor.hpp"
#include "helpers/runtime/fork.hpp"
#include "helpers/text.hpp"

namespace cleat {

using namespace detail;

const std::string& Operator::name() const noexcept { return plan_->recipe.name; }
const Context& Operator::context() const noexcept { return plan_->recipe.context; }
const Operands& Operator::inputs() const noexcept { return plan_->recipe.inputs; }
const Operands& Operator::outputs() const noexcept { return plan_->recipe.outputs; }
const MemoryRequirements& Operator::workspace() const noexcept { return plan_->workspace; }
const std::vector<Slot>& Operator::unused_after_prepare() const noexcept { return plan_->unused_after_prepare; }
const OperatorStats& Operator::stats() const noexcept { return plan_->stats; }
std::string Operator::describe() const { return detail::describe(*plan_); }

Prepared Operator::prepare(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options) const {
    return on_behalf_of(name(), [&] {
        auto state = make_driver_state<PreparedState>();
        const Executor executor{*plan_, plan_->prepare, queue, pack, options.allocate};

        state->fingerprint = plan_->fingerprint;
        state->prepare_fingerprint = plan_->prepare_fingerprint;
        for (const Tensor& tensor : std::span{executor.tensors()}.subspan(plan_->first_persistent)) {
            state->tensors.push_back(tensor);
            state->retained.push_back(retained<cl::Buffer>(tensor.buffer));
        }

        executor.enqueue(options.wait_for, &state->ready());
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
    const PreparedState& theirs = *prepared.state_;
    if (theirs.prepare_fingerprint != plan_->prepare_fingerprint)
        return std::nullopt;
    auto state = make_driver_state<PreparedState>();
    state->fingerprint = plan_->fingerprint;
    state->prepare_fingerprint = theirs.prepare_fingerprint;
    state->tensors = theirs.tensors;
    on_behalf_of(name(), [&] {
        for (const Tensor& tensor : theirs.tensors)
            state->retained.push_back(retained<cl::Buffer>(tensor.buffer));
        state->ready = retained<cl::Event>(theirs.ready());
    });
    return Prepared{std::move(state)};
}

void Operator::run(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options) const {
    on_behalf_of(name(), [&] {
        check_not_forked();
        const PreparedState* prepared = options.prepared != nullptr ? options.prepared->state_.get() : nullptr;
        const Pass& pass = prepared != nullptr ? plan_->run_prepared : plan_->run_unprepared;
        Executor{*plan_, pass, queue, pack, options.allocate, prepared}.enqueue(options.wait_for, options.event);
    });
}

} // namespace cleat
