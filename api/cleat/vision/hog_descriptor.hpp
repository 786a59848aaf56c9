#pragma once

#include <cleat/declaration.hpp>
#include <cleat/hog.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// The defaults are those of OpenCV's people detector.
struct HogDescriptorOptions {
    HogVoting voting = HogVoting::dalal_triggs;
    Dims cell{8, 8};
    Dims block{16, 16};      ///< A multiple of `cell`.
    Dims block_stride{8, 8}; ///< Under `cell` voting, a multiple of `cell`.
    std::int64_t bins = 9;
    HogNorm norm = HogNorm::l2hys;
    float clip = 0.2F;
    bool gamma = true; ///< Under `dalal_triggs` voting, takes the square root of each pixel first.
    bool signed_phase = false;
};

/// The normalized histograms of oriented gradients of u8 `src[H,W]`, as f32 `dst[BY,BX,n]`. Each axis has
/// `(size - block) / block_stride + 1` blocks, or none if the picture is smaller than one. Its border is reflect101.
struct HogDescriptor : OperatorType<HogDescriptor, HogDescriptorOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
