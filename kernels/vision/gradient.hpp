#pragma once

#include "kernels/vision/image.hpp"

namespace cleat::detail {

/// What the two planes of a gradient hold.
struct GradientForm {
    /// One of the forms of cl_kernels/vision/gradient.cl, without its prefix.
    std::string name;
    bool signed_phase = false;
    bool gamma = false;
};

/// Either plane may be absent.
void launch_gradient(Builder& builder, const BorderedView& src, const View& first, const View& second,
                     const GradientForm& form);

} // namespace cleat::detail
