#include "helpers/recipe/pending.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/compile/side_by_side.hpp"
#include "helpers/text.hpp"

#include <utility>

namespace cleat::detail {

bool build_pending_kernels(Recipe& draft) {
    const Device& device = ContextState::of(draft.context).device;
    const auto kernel_for = [&](const PendingKernel& pending) {
        return with_error_prefix(pending.step,
                                 [&] { return ContextState::kernel(draft.context, pending.program, pending.name); });
    };
    std::set<std::string> programs;
    std::vector<const PendingKernel*> different;
    for (const Launch& launch : draft.launches)
        if (launch.pending && programs.insert(launch.pending->program.key()).second)
            different.push_back(launch.pending.get());
    try {
        run_side_by_side(device, different.size(), [&](std::size_t index) { kernel_for(*different[index]); });
    } catch (const Error& error) {
        if (error.code() != ErrorCode::build_failed)
            throw;
        return false;
    }
    for (Launch& launch : draft.launches)
        if (const auto pending = std::exchange(launch.pending, nullptr))
            if (launch.kernel = kernel_for(*pending); !launch.kernel->fits_its_group(device))
                return false;
    return true;
}

} // namespace cleat::detail
