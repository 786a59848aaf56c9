#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GatherElementsOptions {
    std::int64_t axis = 0;
};

/// ONNX's GatherElements: each of `indices` replaces its own coordinate along `axis`. Otherwise as Gather.
struct GatherElements : OperatorType<GatherElements, GatherElementsOptions, Slot::src, Slot::indices> {
    static const Declaration& declaration();
};

} // namespace cleat
