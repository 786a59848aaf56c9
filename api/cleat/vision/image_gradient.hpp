#pragma once

#include <cleat/border.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class GradientKind {
    derivative, ///< gx is the pixel to the right minus the one to the left, and gy the one below minus the one above.
    scharr,     ///< The same differences, summed across with the weights 3, 10, 3.
};

struct ImageGradientOptions {
    GradientKind kind = GradientKind::derivative;
    Border border = Border::reflect101;
    std::int64_t border_value = 0;
};

/// The s16 gradient of u8 `src[H,W]`: `gx`, `gy` or both.
struct ImageGradient : OperatorByName<ImageGradient, ImageGradientOptions> {
    static constexpr Slot gx{"gx"}, gy{"gy"};

    static const Declaration& declaration();
};

} // namespace cleat
