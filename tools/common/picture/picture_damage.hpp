// The damage that stb_image would decode without complaint. Each function says what is wrong, if anything.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace cleat::tools {

/// Every chunk must be whole and match its checksum.
[[nodiscard]] std::optional<std::string_view> find_png_damage(std::string_view contents);
/// The segments must lead to the end marker, and hold enough data for that many pixels. JPEG has no checksum.
[[nodiscard]] std::optional<std::string_view> find_jpeg_damage(std::string_view contents, std::size_t pixels);

} // namespace cleat::tools
