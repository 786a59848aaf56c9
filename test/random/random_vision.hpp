// The parts that random cases of the vision operators share.
#pragma once

#include "random/random.hpp"

namespace cleat::test {

/// A type and a shape. Some are wider or taller than a tile.
[[nodiscard]] std::string random_picture(Draw& draw, std::string_view type = "u8");
/// Any `border`. No program depends on it, so it differs within a family.
[[nodiscard]] std::string random_border(Draw& draw);
/// The same with a `border_value`.
[[nodiscard]] std::string random_border_and_value(Draw& draw);

/// The sizes of a HOG model, each a height and a width.
struct HogGeometry {
    Dims cell, block, block_stride, window, window_stride;
    /// Of a block, and of a model.
    std::int64_t values = 0, weights = 0;

    HogGeometry(Draw& draw, std::string_view voting, std::int64_t bins);
};

/// `norm`, `clip`, `gamma` and `signed_phase`.
[[nodiscard]] std::string random_hog_options(Draw& draw);

} // namespace cleat::test
