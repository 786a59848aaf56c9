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
const std::vector<Slot>& Operator::states() const noexcept { return plan_->recipe.states; }
const MemoryRequirements& Operator::workspace() const noexcept { return plan_->workspace; }
const std::vector<Slot>& Operator::unused_after_prepare() const noexcept { return plan_->unused_after_prepare; }
const OperatorStats& Operator::stats() const noexcept { return plan_->stats; }
const std::vector<Choice>& Operator::choices() const noexcept { return plan_->recipe.choices; }
const std::set<std::string>& Operator::calls() const noexcept { return plan_->recipe.calls; }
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

void Operator::run(cl_command_queue queue, const ITensorPack& pack, const RunOptions& options) const {
    with_error_prefix(name(), [&] {
        check_not_forked();
        const PreparedState* prepared = options.prepared != nullptr ? options.prepared->state_.get() : nullptr;
        const Pass& pass = prepared != nullptr ? plan_->run_prepared : plan_->run_unprepared;
        Executor{*plan_, pass, queue, pack, options.allocate, prepared}.enqueue(options.wait_for, options.event,
                                                                                options);
    });
}

} // namespace cleat
