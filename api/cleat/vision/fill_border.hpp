#pragma once

#include <cleat/border.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct FillBorderOptions {
    Dims pads{0, 0, 0, 0}; ///< Top, left, bottom, right.
    Border border = Border::reflect101;
    long double border_value = 0; ///< As Fill's value.
};

/// Copies `src[...,H,W]`, of any type, with a margin round each plane.
struct FillBorder : OperatorType<FillBorder, FillBorderOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
