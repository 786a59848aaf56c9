#pragma once

#include <cleat/declaration.hpp>
#include <cleat/index/scatter.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct ScatterNdOptions {
    ScatterReduction reduction = ScatterReduction::none;
};

/// ONNX's ScatterND: the last axis of `indices` lists the coordinates in `src` of each slice of `updates`. Otherwise as
/// Scatter.
struct ScatterNd : ScatterSlots,
                   OperatorType<ScatterNd, ScatterNdOptions, Slot::src, Slot::indices, ScatterSlots::updates> {
    static const Declaration& declaration();
};

} // namespace cleat
