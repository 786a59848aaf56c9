#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class MagnitudeNorm {
    l2, ///< sqrt(gx gx + gy gy), rounded
    l1, ///< |gx| + |gy|
};

struct MagnitudePhaseOptions {
    MagnitudeNorm norm = MagnitudeNorm::l2;
    /// The whole circle in 256 steps, rounded. Otherwise whole degrees from 0 to 180, rounded down, where 180 is added
    /// to a negative angle.
    bool signed_phase = false;
};

/// From `gx` and `gy`, both s16 or both s32 and of one shape, gives a saturated `magnitude` of that type, a u8 `phase`,
/// or both. The phase is that of atan2(gy, gx), and 0 where there is no gradient.
struct MagnitudePhase : OperatorByName<MagnitudePhase, MagnitudePhaseOptions> {
    static constexpr Slot gx{"gx"}, gy{"gy"}, magnitude{"magnitude"}, phase{"phase"};

    static const Declaration& declaration();
};

} // namespace cleat
