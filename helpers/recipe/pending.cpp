#include "helpers/recipe/pending.hpp"

#include "helpers/compile/context_state.hpp"

namespace cleat::detail {

PendingKernels::PendingKernels(const Recipe& draft) {
    for (const bool of_prepare : {false, true})
        for (const Launch& launch : draft.launches)
            if (launch.pending && draft.is_in_prepare(launch) == of_prepare &&
                tasks_.try_emplace(launch.pending->key(), wanted_.size()).second)
                wanted_.push_back(launch.pending);
    building_.emplace(ContextState::of(draft.context).device, wanted_.size(),
                      [this, context = draft.context](std::size_t task) {
                          ContextState::kernel(context, wanted_[task]->program, wanted_[task]->name);
                      });
}

bool PendingKernels::complete(Recipe& draft, bool of_prepare) const {
    for (Launch& launch : draft.launches) {
        if (!launch.pending || draft.is_in_prepare(launch) != of_prepare)
            continue;
        try {
            building_.value().wait_for(tasks_.at(launch.pending->key()));
        } catch (const Error& error) {
            if (error.code() != ErrorCode::build_failed)
                throw Error{launch.pending->step, error};
            return false;
        }
        launch.kernel = ContextState::kernel(draft.context, launch.pending->program, launch.pending->name);
        launch.pending = nullptr;
        if (!launch.kernel->fits_its_group(ContextState::of(draft.context).device))
            return false;
    }
    return true;
}

} // namespace cleat::detail
