#include <cleat/operator.hpp>

#include "helpers/compile/kernel.hpp"
#include "helpers/device/fork.hpp"
#include "helpers/execute/executor.hpp"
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
const std::vector<Choice>& Operator::choices() const noexcept { return plan_->recipe.choices; }
std::string Operator::describe() const { return detail::describe(*plan_); }

std::vector<LaunchInfo> Operator::launches() const {
    std::vector<LaunchInfo> all;
    for (const Pass* pass : {&plan_->prepare, &plan_->run_prepared})
        for (const std::size_t index : pass->launches) {
            const Launch& launch = plan_->recipe.launches[index];
            all.push_back({launch.kernel->name(), launch.label, launch.groups, launch.kernel->group_size(),
                           pass == &plan_->prepare});
        }
    return all;
}

Prepared Operator::prepare(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options) const {
    return with_error_prefix(name(), [&] {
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
    with_error_prefix(name(), [&] {
        for (const Tensor& tensor : theirs.tensors)
            state->retained.push_back(retained<cl::Buffer>(tensor.buffer));
        state->ready = retained<cl::Event>(theirs.ready());
    });
    return Prepared{std::move(state)};
}

void Operator::run(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options) const {
    with_error_prefix(name(), [&] {
        check_not_forked();
        const PreparedState* prepared = options.prepared != nullptr ? options.prepared->state_.get() : nullptr;
        const Pass& pass = prepared != nullptr ? plan_->run_prepared : plan_->run_unprepared;
        Executor{*plan_, pass, queue, pack, options.allocate, prepared}.enqueue(options.wait_for, options.event);
    });
}

} // namespace cleat
