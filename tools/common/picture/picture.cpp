#include "common/picture/picture.hpp"

#include "common/errors.hpp"
#include "common/picture/netpbm.hpp"
#include "common/picture/orientation.hpp"
#include "common/picture/picture_damage.hpp"

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <memory>
#include <new>

namespace cleat::tools {
namespace {

namespace fs = std::filesystem;

enum class Format { unknown, png, jpeg, netpbm };

Format format_of(InputFile& file) {
    const std::string start = file.text(0, std::min<std::uint64_t>(file.size(), 4));
    if (start == "\x89PNG")
        return Format::png;
    if (start.starts_with("\xff\xd8"))
        return Format::jpeg;
    return is_netpbm(start) ? Format::netpbm : Format::unknown;
}

Picture decode_with_stb(const fs::path& path, std::string_view contents, Format format) {
    const auto damaged = [&](std::string_view how) {
        return InputError{path, fmt::format("damaged picture ({})", how)};
    };
    const auto* bytes = reinterpret_cast<const stbi_uc*>(contents.data());
    const int size = static_cast<int>(contents.size());

    Picture picture;
    int stored_channels = 0;
    if (stbi_info_from_memory(bytes, size, &picture.width, &picture.height, &stored_channels) == 0)
        throw damaged("its header is malformed, absurd, or of a rare kind such as 12-bit JPEG");
    check_picture_size(path, picture.width, picture.height);
    const std::size_t pixels = static_cast<std::size_t>(picture.width) * picture.height;
    if (const auto damage = format == Format::png ? find_png_damage(contents) : find_jpeg_damage(contents, pixels))
        throw damaged(*damage);

    picture.channels = stored_channels < 3 ? 1 : 3;
    const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> samples{
        stbi_load_from_memory(bytes, size, &picture.width, &picture.height, &stored_channels, picture.channels),
        stbi_image_free};
    if (!samples)
        throw damaged(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it cannot be decoded");
    picture.samples.assign(samples.get(), samples.get() + pixels * picture.channels);
    return picture;
}

} // namespace

void check_picture_size(const fs::path& path, std::int64_t width, std::int64_t height) {
    if (std::min(width, height) < 1 || std::max(width, height) > Picture::max_side ||
        width * height > Picture::max_pixels)
        throw InputError{path, fmt::format("{}x{} pixels; a picture has 1 to {} on a side and at most {} in all", width,
                                           height, Picture::max_side, Picture::max_pixels)};
}

bool is_picture(const fs::path& path) {
    InputFile file{path};
    return format_of(file) != Format::unknown;
}

Picture read_picture(const fs::path& path) {
    InputFile file{path};
    const Format format = format_of(file);
    if (format == Format::unknown)
        file.refuse("not a JPEG, PNG, PGM or PPM picture");
    const std::string contents = file.whole_text(Picture::max_file_size);
    if (format == Format::netpbm)
        return decode_netpbm(path, contents);
    return upright(decode_with_stb(path, contents, format),
                   format == Format::png ? png_orientation(contents) : jpeg_orientation(contents));
}

StagedFile stage_png(const fs::path& path, const Picture& picture) {
    std::string encoded;
    const auto append = [](void* text, void* bytes, int size) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
    };
    if (stbi_write_png_to_func(append, &encoded, picture.width, picture.height, picture.channels,
                               picture.samples.data(), 0) == 0)
        throw std::bad_alloc{};
    return StagedFile{path, {std::as_bytes(std::span{encoded})}};
}

Picture to_grey(const Picture& picture) {
    if (picture.channels == 1)
        return picture;
    constexpr int bits = 15, red = 9798, green = 19235, blue = 3735; // 0.299, 0.587 and 0.114
    Picture grey{picture.width, picture.height, 1, std::vector<std::uint8_t>(picture.samples.size() / 3)};
    for (std::size_t i = 0; i < grey.samples.size(); ++i) {
        const std::uint8_t* rgb = &picture.samples[3 * i];
        grey.samples[i] = (red * rgb[0] + green * rgb[1] + blue * rgb[2] + (1 << (bits - 1))) >> bits;
    }
    return grey;
}

Picture to_colour(Picture picture) {
    if (picture.channels == 3)
        return picture;
    Picture colour{picture.width, picture.height, 3, std::vector<std::uint8_t>(picture.samples.size() * 3)};
    for (std::size_t i = 0; i < colour.samples.size(); ++i)
        colour.samples[i] = picture.samples[i / 3];
    return colour;
}

} // namespace cleat::tools
