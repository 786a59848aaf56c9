#pragma once

#include <cleat/declaration.hpp>
#include <cleat/tensor/resize.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class GridPadding { zeros, border, reflection };

struct GridSampleOptions {
    ResizeMode mode = ResizeMode::linear;
    GridPadding padding_mode = GridPadding::zeros;
    bool align_corners = false; ///< -1 and 1 are the centres of the outer pixels, and not their outer edges.
};

struct GridSampleSlots {
    static constexpr Slot grid{"grid"};
};

/// ONNX's GridSample: `dst[N,C,O...]` has `src[N,C,S...]` at the places in `grid[N,O...,A]`, over A of 1 to 3 axes.
/// Each place runs from -1 to 1, and has the last axis first.
struct GridSample : GridSampleSlots, OperatorType<GridSample, GridSampleOptions, Slot::src, GridSampleSlots::grid> {
    static const Declaration& declaration();
};

} // namespace cleat
