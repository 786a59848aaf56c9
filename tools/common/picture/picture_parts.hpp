// The chunks of a PNG and the segments of a JPEG, in a file that may be damaged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cleat::tools {

struct PngChunk {
    static constexpr std::size_t first = 8; ///< After the signature.

    /// Nothing if the file ends before the chunk does.
    [[nodiscard]] static std::optional<PngChunk> at(std::string_view png, std::size_t position);
    [[nodiscard]] bool matches_checksum() const;

    std::string_view type, data;
    std::uint32_t checksum;
    std::size_t end;
};

struct JpegSegment {
    static constexpr std::size_t first = 2; ///< After the marker that starts the file.
    static constexpr std::uint8_t end_of_image = 0xd9, start_of_scan = 0xda, app1 = 0xe1;

    /// The next one. Padding is skipped, and so is a scan's data with its escapes and restarts.
    [[nodiscard]] static std::optional<JpegSegment> from(std::string_view jpeg, std::size_t position);

    std::uint8_t code;
    std::string_view data;
    std::size_t begin, end;
};

} // namespace cleat::tools
