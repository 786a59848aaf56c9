#pragma once

#include <cleat/border.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// What ends the search at each level. So, always, does a step that undoes the one before.
enum class Termination {
    both,
    iterations,
    epsilon, ///< Or 1000 iterations.
};

/// The defaults are those of OpenCV's calcOpticalFlowPyrLK.
struct OpticalFlowOptions {
    Dims window{21, 21};     ///< Height and width, or one value for both: odd, from 3 to `max_window`.
    std::int64_t levels = 4; ///< At most. A reduced level is left out unless it is larger than the window both ways.
    std::int64_t iterations = 30;
    float epsilon = 0.01F; ///< The length of a step, in the level's pixels, that is short enough.
    Termination termination = Termination::both;
    /// Of the intensities; there is no gradient outside a picture. Under `undefined` a window may not leave its level:
    /// its corner is from 0 to under `size - window - 1`, and in the old picture a pixel further in at both ends.
    Border border = Border::reflect101;
};

/// Pyramidal Lucas-Kanade, as in OpenCV: finds where f32 `points[N,2]` (x, y) of the old picture are in the new one,
/// starting from `estimates[N,2]` if there are any. These two and `dst` may also be `[N,1,2]`.
///
/// Each of the two is one u8 `[H,W]` picture, in `old_image` or `new_image`, or the levels of a GaussianPyramid, in
/// `old_image[0]`, `old_image[1]`, ... `dst[N,2]` is where each search ended. The u8 `status[N]` is 0 for a point that
/// is lost: it is not finite, it has too little texture, or it ends outside [0, W - 1] x [0, H - 1]. The optional f32
/// `error[N]` is the mean absolute difference between the two windows, and 0 for a lost point.
struct OpticalFlow : OperatorByName<OpticalFlow, OpticalFlowOptions> {
    static constexpr Slot old_image{"old"}, new_image{"new"}, points{"points"}, estimates{"estimates"},
        status{"status"}, error{"error"};
    static constexpr std::int64_t max_window = 63, max_iterations = 1000;

    static const Declaration& declaration();
};

} // namespace cleat
