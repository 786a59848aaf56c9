#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

struct Transform {
    std::int64_t axis, length;
    bool inverse = false;
    /// `src` has the first half of a real signal's spectrum.
    bool is_hermitian = false;
};

/// The length of the spectra in the workspace.
std::int64_t working_length(std::int64_t length);

/// The last axis of each view has the one or two parts of a number. Along the transform's axis they may have any size
/// but 0, and `dst` no more than the length.
void launch_fft(Builder& builder, const View& src, const View& dst, const Transform& transform);

} // namespace cleat::detail
