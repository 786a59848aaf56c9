#pragma once

#include <cleat/border.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct ImageConvolutionOptions {
    Dims matrix{};          ///< Row by row, each in the range of s16.
    Dims matrix_shape{};    ///< Height and width, each odd and at most 9. Empty: a square.
    std::int64_t scale = 1; ///< 0 stands for max(1, |the sum of the matrix|).
    Border border = Border::reflect101;
    std::int64_t border_value = 0;
};

/// Correlates u8 `src[H,W]` with an integer matrix, divides by `scale` toward zero, and saturates to `dst`, which is u8
/// (as `infer` has it) or s16. A matrix that is a column times a row is applied as such, with the same result.
struct ImageConvolution : OperatorType<ImageConvolution, ImageConvolutionOptions, Slot::src> {
    static constexpr std::int64_t max_side = 9;

    static const Declaration& declaration();
};

} // namespace cleat
