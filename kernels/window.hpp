#pragma once

#include "cl_kernels/args/common.h"

namespace cleat::detail {

/// A window sliding over an image, already checked.
struct Window {
    WindowAxis y, x;
};

} // namespace cleat::detail
