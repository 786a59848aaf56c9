// Histograms of oriented gradients under both votings, and the scores that a linear model gives their windows.
#pragma once

#include "reference/vision/detections.hpp"
#include "reference/vision/picture.hpp"

#include <cleat/vision/hog_descriptor.hpp>
#include <cleat/vision/hog_detector.hpp>

namespace cleat::test {

/// `[BY,BX,n]`.
[[nodiscard]] Array<Real> hog_descriptor(const Picture& src, const HogDescriptorOptions& options);

/// Every window that fits, whatever its score, in class 0.
[[nodiscard]] std::vector<Candidate> scored_windows(const Array<Real>& descriptor, const HostTensor& model,
                                                    const HogDetectorOptions& options);

} // namespace cleat::test
