#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GatherNdOptions {
    std::int64_t batch_dims = 0;
};

/// ONNX's GatherND: the last axis of `indices` lists coordinates in `src`, after the `batch_dims` axes that the two
/// share. Otherwise as Gather.
struct GatherNd : OperatorType<GatherNd, GatherNdOptions, Slot::src, Slot::indices> {
    static const Declaration& declaration();
};

} // namespace cleat
