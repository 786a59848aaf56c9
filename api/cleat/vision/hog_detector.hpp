#pragma once

#include <cleat/declaration.hpp>
#include <cleat/hog.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// The first five are those that the descriptor was made with.
struct HogDetectorOptions {
    HogVoting voting = HogVoting::dalal_triggs;
    Dims cell{8, 8};
    Dims block{16, 16};
    Dims block_stride{8, 8};
    std::int64_t bins = 9;
    Dims window{128, 64};     ///< A block and a whole number of block strides.
    Dims window_stride{8, 8}; ///< A multiple of `block_stride`.
    float threshold = 0;
    std::int64_t capacity = 1024;
};

/// Scores every window that fits in f32 `descriptor[BY,BX,n]` with a linear `model`: f32 `[weights + 1]`, the bias
/// last. The class of each detection is 0.
struct HogDetector : OperatorByName<HogDetector, HogDetectorOptions>, HogOutputs {
    static constexpr Slot descriptor{"descriptor"}, model{"model"};

    static const Declaration& declaration();
};

} // namespace cleat
