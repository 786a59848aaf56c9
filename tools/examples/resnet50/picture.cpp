#include "examples/resnet50/picture.hpp"

#include "common/files.hpp"

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>

namespace resnet50 {
namespace {

constexpr int channels = 3;
constexpr std::int64_t max_pixels = std::int64_t{1} << 27;

struct Picture {
    int width = 0;
    int height = 0;
    std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> rgb{nullptr, stbi_image_free};
};

Picture decode(const std::filesystem::path& path) {
    cleat::tools::InputFile file{path};
    // stb reads more formats, but does not notice when those are cut short.
    if (const std::string magic = file.text(0, 2); magic != "\xff\xd8" && magic != "\x89P")
        file.refuse("not a JPEG or PNG picture");
    const auto refuse_damaged = [&] { file.refuse(fmt::format("damaged picture ({})", stbi_failure_reason())); };

    Picture picture;
    if (stbi_info(path.c_str(), &picture.width, &picture.height, nullptr) == 0)
        refuse_damaged();
    if (const std::int64_t pixels = std::int64_t{picture.width} * picture.height; pixels == 0 || pixels > max_pixels)
        file.refuse(fmt::format("{}x{} pixels; expected 1 to {} in all", picture.width, picture.height, max_pixels));
    picture.rgb.reset(stbi_load(path.c_str(), &picture.width, &picture.height, nullptr, channels));
    if (!picture.rgb)
        refuse_damaged();
    return picture;
}

/// Where the crop begins and ends, as fractions of a side. Rounded to whole resized pixels, as transformers does.
std::pair<float, float> crop_along(int side, int shorter_side, const Preprocessing& preprocessing) {
    const double resized =
        std::floor(std::floor(preprocessing.size / preprocessing.crop_fraction) * side / shorter_side);
    const double begin = std::floor((resized - preprocessing.size) / 2);
    return {static_cast<float>(begin / resized), static_cast<float>((begin + preprocessing.size) / resized)};
}

} // namespace

std::vector<float> load_picture(const std::filesystem::path& path, const Preprocessing& preprocessing) {
    const Picture picture = decode(path);
    const int shorter_side = std::min(picture.width, picture.height);
    const auto [left, right] = crop_along(picture.width, shorter_side, preprocessing);
    const auto [top, bottom] = crop_along(picture.height, shorter_side, preprocessing);

    const int size = preprocessing.size;
    std::vector<stbi_uc> crop(static_cast<std::size_t>(size) * size * channels);
    // Catmull-Rom is the cubic that Pillow calls bicubic.
    if (stbir_resize_region(picture.rgb.get(), picture.width, picture.height, 0, crop.data(), size, size, 0,
                            STBIR_TYPE_UINT8, channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_EDGE_CLAMP,
                            STBIR_FILTER_CATMULLROM, STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_LINEAR, nullptr, left,
                            top, right, bottom) == 0)
        throw std::bad_alloc{};

    std::vector<float> input(crop.size());
    for (std::size_t i = 0; i < crop.size(); ++i) {
        const std::size_t channel = i % channels;
        input[i] = (static_cast<float>(crop[i]) / 255 - preprocessing.mean[channel]) / preprocessing.deviation[channel];
    }
    return input;
}

} // namespace resnet50
