// From HOG descriptors to a sorted list of detections.
#pragma once

#include "kernels/vision/hog_features.hpp"

namespace cleat::detail {

/// Pixels along one axis.
struct ScanWindow {
    std::int64_t size, stride;
};

struct WindowGeometry {
    BlockGeometry blocks;
    ScanWindow y, x;

    /// Of a model, less its bias.
    [[nodiscard]] std::int64_t weights() const;
    /// The rows and columns of windows that fit in a descriptor.
    [[nodiscard]] Dims windows_in(const Dims& descriptor) const;
};

/// Collects hits from any number of scans.
class HogSearch {
public:
    /// Each may be a hit, of four words.
    static constexpr std::int64_t max_windows = max_elements / 4;

    struct Settings {
        HogVoting voting;
        float threshold;
        Dims picture;         ///< The size that boxes are cut to.
        std::int64_t windows; ///< Of all the scans to come.
    };

    HogSearch(Builder& builder, Settings settings, View count);

    /// `descriptor` is of the picture made smaller by `scale`.
    void scan(const View& descriptor, const WindowGeometry& geometry, const View& model, std::size_t kind = 0,
              double scale = 1);
    /// Suppresses if there is a `min_distance`.
    void report(const View& detections, std::optional<float> min_distance = {});

private:
    void suppress(float min_distance);

    Builder& builder_;
    Settings settings_;
    View count_, hits_;
};

} // namespace cleat::detail
