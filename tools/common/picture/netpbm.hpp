// PGM and PPM, binary or plain. stb_image has a reader for these, but it ignores the maximum value, swaps the bytes of
// 16-bit samples and does not notice a file that is cut short.
#pragma once

#include "common/picture/picture.hpp"

namespace cleat::tools {

[[nodiscard]] bool is_netpbm(std::string_view start);
/// The first picture in `contents`. `path` is for errors.
[[nodiscard]] Picture decode_netpbm(const std::filesystem::path& path, std::string_view contents);

} // namespace cleat::tools
