#pragma once

#include <cleat/vision/magnitude_phase.hpp>

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// Either output may be absent.
void launch_magnitude_phase(Builder& builder, const View& gx, const View& gy, const View& magnitude, const View& phase,
                            const MagnitudePhaseOptions& options);

} // namespace cleat::detail
