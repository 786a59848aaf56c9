#include "common/picture/picture_parts.hpp"

#include "common/files.hpp"

#include <algorithm>
#include <array>

namespace cleat::tools {
namespace {

constexpr std::array<std::uint32_t, 256> crc_table = [] {
    constexpr std::uint32_t polynomial = 0xedb88320;
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; ++bit)
            table[byte] = (table[byte] >> 1) ^ (table[byte] % 2 * polynomial);
    }
    return table;
}();

std::uint32_t crc32(std::string_view bytes) {
    std::uint32_t crc = ~0U;
    for (const char byte : bytes)
        crc = (crc >> 8) ^ crc_table[static_cast<std::uint8_t>(crc ^ byte)];
    return ~crc;
}

} // namespace

// A chunk is a length, a type, that much data, and a checksum of the type and the data.
std::optional<PngChunk> PngChunk::at(std::string_view png, std::size_t position) {
    constexpr std::size_t field = 4;
    const std::string_view rest = png.substr(std::min(position, png.size()));
    const std::size_t length = from_big_endian(rest.substr(0, field));
    if (rest.size() < 3 * field || length > rest.size() - 3 * field)
        return std::nullopt;
    return PngChunk{rest.substr(field, field), rest.substr(2 * field, length),
                    from_big_endian(rest.substr(2 * field + length, field)), position + 3 * field + length};
}

bool PngChunk::matches_checksum() const { return crc32({type.data(), type.size() + data.size()}) == checksum; }

// A segment is 0xff, a code, a length that counts itself, and data.
std::optional<JpegSegment> JpegSegment::from(std::string_view jpeg, std::size_t position) {
    constexpr std::uint8_t first_restart = 0xd0, last_restart = 0xd7;
    constexpr std::size_t field = 2;
    for (std::size_t at = jpeg.find('\xff', position); at < jpeg.size() - 1; at = jpeg.find('\xff', at + 1))
        if (const auto code = static_cast<std::uint8_t>(jpeg[at + 1]);
            code != 0 && code != 0xff && (code < first_restart || code > last_restart)) {
            const std::size_t length = from_big_endian(jpeg.substr(at + field, field));
            const std::string_view body = jpeg.substr(at + field, length);
            return JpegSegment{code, body.substr(std::min(field, body.size())), at, at + field + length};
        }
    return std::nullopt;
}

} // namespace cleat::tools
