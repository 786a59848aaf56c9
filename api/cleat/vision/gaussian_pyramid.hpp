#pragma once

#include <cleat/border.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GaussianPyramidOptions {
    std::int64_t levels = 4;
    Border border = Border::reflect101;
};

/// `Slot::dst[0]` is a copy of u8 `src[H,W]`. Each of `Slot::dst[1]`, ... is the level before as OpenCV's pyrDown
/// shrinks it: filtered with 1, 4, 6, 4, 1 along both axes, rounded, at the even indices.
struct GaussianPyramid : OperatorByName<GaussianPyramid, GaussianPyramidOptions> {
    static constexpr std::int64_t max_levels = 32;

    static const Declaration& declaration();
};

} // namespace cleat
