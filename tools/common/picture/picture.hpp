// Picture files: PNG, JPEG, PGM and PPM are read, and PNG is written.
#pragma once

#include "common/files.hpp"

namespace cleat::tools {

/// Eight bits a sample, row by row.
struct Picture {
    static constexpr std::int64_t max_side = 65535, max_pixels = std::int64_t{1} << 27;
    static constexpr std::uint64_t max_file_size = std::uint64_t{1} << 29;

    int width = 0;
    int height = 0;
    int channels = 1; ///< Grey, or 3 for red, green and blue.
    std::vector<std::uint8_t> samples;
};

/// Throws an `InputError` that names the file unless a picture may have this size.
void check_picture_size(const std::filesystem::path& path, std::int64_t width, std::int64_t height);

/// Whether the file begins as one of the formats does. Its name plays no part.
[[nodiscard]] bool is_picture(const std::filesystem::path& path);
/// Scales samples to eight bits, drops alpha and turns it upright. Throws an `InputError` that names the file.
[[nodiscard]] Picture read_picture(const std::filesystem::path& path);
[[nodiscard]] StagedFile stage_png(const std::filesystem::path& path, const Picture& picture);

/// As OpenCV's cvtColor does it, bit for bit.
[[nodiscard]] Picture to_grey(const Picture& picture);
[[nodiscard]] Picture to_colour(Picture picture);

} // namespace cleat::tools
