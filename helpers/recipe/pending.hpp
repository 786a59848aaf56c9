// A Sequence first drafts its steps without the programs that are missing, so that it can build all those side by side.
#pragma once

#include "helpers/compile/side_by_side.hpp"
#include "helpers/recipe/recipe.hpp"

#include <map>

namespace cleat::detail {

class PendingKernels {
public:
    /// Starts to build what the draft lacks. That of `prepare` comes last, since megakernels need not wait for it.
    explicit PendingKernels(const Recipe& draft);

    [[nodiscard]] bool empty() const { return wanted_.empty(); }
    /// Gives their kernels to the launches of `prepare`, or to the others. False if the driver has refused a program or
    /// a size of work-group, so that the steps must choose anew.
    [[nodiscard]] bool complete(Recipe& draft, bool of_prepare) const;

private:
    std::map<std::string, std::size_t> tasks_; ///< By key.
    std::vector<std::shared_ptr<const PendingKernel>> wanted_;
    std::optional<SideBySide> building_;
};

} // namespace cleat::detail
