// A camera stores what its sensor saw, and notes in EXIF which way up it was held.
#pragma once

#include "common/picture/picture.hpp"

namespace cleat::tools {

/// EXIF's number, from 1 to 8. It is 1, upright, if the file has none or a damaged one.
[[nodiscard]] int png_orientation(std::string_view contents);
[[nodiscard]] int jpeg_orientation(std::string_view contents);

[[nodiscard]] Picture upright(Picture stored, int orientation);

} // namespace cleat::tools
