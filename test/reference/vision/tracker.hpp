// Pyramidal Lucas-Kanade, and the one statement of its tolerance.
//
// The sums over a window are exact, but positions and the solution are f32, and their last bits decide how weights and
// samples round and when a search stops. No bound survives that feedback, so the reference measures instead: it repeats
// each search with every position shaken by far more than f32 can err, and takes the tolerance from how far those
// searches stray. One that is chaotic, or on the brink of failing, is left unspecified.
#pragma once

#include "reference/vision/picture.hpp"

#include <cleat/vision/optical_flow.hpp>

namespace cleat::test {

struct Track {
    Real x = unspecified, y = unspecified, status{0.5, 0.5}, error = unspecified;
};

/// Uses as many levels as both pyramids have and the options allow.
[[nodiscard]] std::vector<Track> track(const std::vector<Picture>& old_pyramid, const std::vector<Picture>& new_pyramid,
                                       const HostTensor& points, const HostTensor& estimates,
                                       const OpticalFlowOptions& options);

} // namespace cleat::test
