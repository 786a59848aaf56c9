#include "common/picture/picture_damage.hpp"

#include "common/picture/picture_parts.hpp"

namespace cleat::tools {

std::optional<std::string_view> find_png_damage(std::string_view contents) {
    for (auto chunk = PngChunk::at(contents, PngChunk::first); chunk; chunk = PngChunk::at(contents, chunk->end)) {
        // Other readers, too, forgive a damaged comment or colour profile.
        if (const bool critical = chunk->type.front() < 'a'; critical && !chunk->matches_checksum())
            return "a checksum is wrong";
        if (chunk->type == "IEND")
            return std::nullopt;
    }
    return "cut short";
}

std::optional<std::string_view> find_jpeg_damage(std::string_view contents, std::size_t pixels) {
    constexpr std::size_t block_pixels = 64;
    std::size_t scanned_bits = 0;
    for (auto segment = JpegSegment::from(contents, JpegSegment::first); segment;) {
        if (segment->code == JpegSegment::end_of_image) // Even a flat block takes a bit.
            return scanned_bits * block_pixels < pixels ? std::optional{"too little data for its size"} : std::nullopt;
        const auto next = JpegSegment::from(contents, segment->end);
        if (segment->code == JpegSegment::start_of_scan && next)
            scanned_bits += 8 * (next->begin - segment->end);
        segment = next;
    }
    return "cut short";
}

} // namespace cleat::tools
