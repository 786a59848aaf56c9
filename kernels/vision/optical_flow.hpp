#pragma once

#include <cleat/vision/optical_flow.hpp>

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

struct Tracking {
    /// As many of one as of the other, from the finest on.
    std::vector<View> old_levels, new_levels;
    View points, estimates;
    View dst, status, error;
};

/// `options.window` has both its values.
void launch_tracking(Builder& builder, const Tracking& job, const OpticalFlowOptions& options);

} // namespace cleat::detail
