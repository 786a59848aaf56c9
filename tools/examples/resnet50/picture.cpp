#include "examples/resnet50/picture.hpp"

#include "common/picture/picture.hpp"

#include <stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <new>

namespace resnet50 {
namespace {

constexpr int channels = 3;

/// Where the crop begins and ends, as fractions of a side. Rounded to whole resized pixels, as transformers does.
std::pair<float, float> crop_along(int side, int shorter_side, const Preprocessing& preprocessing) {
    const double resized =
        std::floor(std::floor(preprocessing.size / preprocessing.crop_fraction) * side / shorter_side);
    const double begin = std::floor((resized - preprocessing.size) / 2);
    return {static_cast<float>(begin / resized), static_cast<float>((begin + preprocessing.size) / resized)};
}

} // namespace

std::vector<float> load_picture(const std::filesystem::path& path, const Preprocessing& preprocessing) {
    const cleat::tools::Picture picture = to_colour(cleat::tools::read_picture(path));
    const int shorter_side = std::min(picture.width, picture.height);
    const auto [left, right] = crop_along(picture.width, shorter_side, preprocessing);
    const auto [top, bottom] = crop_along(picture.height, shorter_side, preprocessing);

    const int size = preprocessing.size;
    std::vector<std::uint8_t> crop(static_cast<std::size_t>(size) * size * channels);
    // Catmull-Rom is the cubic that Pillow calls bicubic.
    if (stbir_resize_region(picture.samples.data(), picture.width, picture.height, 0, crop.data(), size, size, 0,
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
