#include "common/picture_damage.hpp"

#include "common/files.hpp"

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

constexpr std::uint8_t first_restart = 0xd0, last_restart = 0xd7, end_of_image = 0xd9, start_of_scan = 0xda;

/// The position of the next marker's code. Padding, and the escapes and restarts within a scan, do not count.
std::size_t find_marker(std::string_view jpeg, std::size_t from) {
    for (std::size_t at = jpeg.find('\xff', from); at < jpeg.size() - 1; at = jpeg.find('\xff', at + 1))
        if (const auto code = static_cast<std::uint8_t>(jpeg[at + 1]);
            code != 0 && code != 0xff && (code < first_restart || code > last_restart))
            return at + 1;
    return jpeg.npos;
}

} // namespace

std::optional<std::string_view> find_png_damage(std::string_view contents) {
    // After the signature, each chunk is a length, a type, that much data, and a checksum of the type and the data.
    constexpr std::size_t signature = 8, field = 4;
    for (std::string_view rest = contents.substr(signature); rest.size() >= 3 * field;) {
        const std::size_t length = from_big_endian(rest.substr(0, field));
        if (length > rest.size() - 3 * field)
            break;
        const std::string_view chunk = rest.substr(field, field + length);
        const bool critical = chunk.front() < 'a'; // Other readers, too, forgive a damaged comment or colour profile.
        if (critical && crc32(chunk) != from_big_endian(rest.substr(field + chunk.size(), field)))
            return "a checksum is wrong";
        if (chunk.starts_with("IEND"))
            return std::nullopt;
        rest.remove_prefix(3 * field + length);
    }
    return "cut short";
}

std::optional<std::string_view> find_jpeg_damage(std::string_view contents, std::size_t pixels) {
    constexpr std::size_t start_marker = 2, length_field = 2, block_pixels = 64;
    std::size_t scanned_bits = 0;
    for (std::size_t at = find_marker(contents, start_marker); at != contents.npos;) {
        const auto code = static_cast<std::uint8_t>(contents[at]);
        if (code == end_of_image) // Even a flat block takes a bit.
            return scanned_bits * block_pixels < pixels ? std::optional{"too little data for its size"} : std::nullopt;
        const std::size_t segment_end = at + 1 + from_big_endian(contents.substr(at + 1, length_field));
        at = find_marker(contents, segment_end);
        if (code == start_of_scan && at != contents.npos)
            scanned_bits += 8 * (at - 1 - segment_end);
    }
    return "cut short";
}

} // namespace cleat::tools
