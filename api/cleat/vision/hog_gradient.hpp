#pragma once

#include <cleat/border.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct HogGradientOptions {
    bool signed_phase = false;
    Border border = Border::reflect101;
    std::int64_t border_value = 0;
};

/// ImageGradient's derivative of u8 `src[H,W]`, then MagnitudePhase's s16 L2 `magnitude` and u8 `phase`, in one pass.
struct HogGradient : OperatorByName<HogGradient, HogGradientOptions> {
    static constexpr Slot magnitude{"magnitude"}, phase{"phase"};

    static const Declaration& declaration();
};

} // namespace cleat
