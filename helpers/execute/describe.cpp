#include "helpers/compile/context_state.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/text.hpp"

namespace cleat::detail {
namespace {

std::string section(std::string_view title, const std::string& rows) {
    return text("{}:{}", title, rows.empty() ? " none\n" : "\n" + rows);
}

std::string operand_rows(const Operands& operands) {
    std::string rows;
    for (const auto& [slot, info] : operands)
        rows += text("  {:<12} {}\n", slot.name(), to_string(info));
    return rows;
}

std::string choice_rows(const std::vector<Choice>& choices) {
    constexpr std::array outcomes{"chosen",      "forced",  "tuned", "declined", "refused by the driver",
                                  "passed over", "not used"};
    std::string rows;
    for (const auto& [variant, outcome, reason, step] : choices)
        rows += text("  {}{}: {}{}\n", step.empty() ? "" : step + ": ", variant != nullptr ? variant->name : "tuning",
                     outcomes.at(static_cast<std::size_t>(outcome)), reason.empty() ? "" : ": " + reason);
    return rows;
}

std::string launch_rows(const Plan& plan, const Pass& pass) {
    std::string rows;
    for (const std::size_t index : pass.launches) {
        const Launch& launch = plan.recipe.launches[index];
        if (launch.megakernel)
            rows += text("  the next {} in one launch\n", launch.megakernel.parts);
        rows += text("  {:<20} {:>8} x {:<3}  {}\n", launch.kernel->name(), launch.groups, launch.kernel->group_size(),
                     launch.label);
        if (launch.loop.repeats > 0)
            rows += text("  the last {} again, {} times\n", launch.loop.launches, launch.loop.repeats);
    }
    return rows;
}

} // namespace

std::string describe(const Plan& plan) {
    std::string workspace;
    for (const MemoryInfo& need : plan.workspace)
        workspace += text("  {:<12} {:<10} {:>12} bytes, aligned to {}\n", need.slot.name(), to_string(need.lifetime),
                          need.size, need.alignment);

    return text("{} on {}\n", plan.recipe.name, ContextState::of(plan.recipe.context).device.name) +
           section("inputs", operand_rows(plan.recipe.inputs)) + section("outputs", operand_rows(plan.recipe.outputs)) +
           section("variants", choice_rows(plan.recipe.choices)) +
           section("prepare kernels", launch_rows(plan, plan.prepare)) +
           section("run kernels", launch_rows(plan, plan.run_prepared)) + section("workspace", workspace);
}

} // namespace cleat::detail
