#include "common/picture/orientation.hpp"

#include "common/picture/picture_parts.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

namespace cleat::tools {
namespace {

constexpr std::string_view exif_header{"Exif\0\0", 6};

int orientation_in(std::string_view exif) {
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data{exif_data_new(), exif_data_unref};
    if (!data)
        throw std::bad_alloc{};
    exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(exif.data()), exif.size());
    // The other directories describe the thumbnail and the exposure.
    const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry == nullptr || entry->size < sizeof(ExifShort))
        return 1;
    const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

/// What makes a stored picture upright: first the mirrorings, then the transposition.
struct Turn {
    bool mirror_x, mirror_y, transpose;
};

constexpr std::array<Turn, 8> turns{{
    {false, false, false},
    {true, false, false},
    {true, true, false},
    {false, true, false},
    {false, false, true},
    {false, true, true},
    {true, true, true},
    {true, false, true},
}};

} // namespace

int png_orientation(std::string_view contents) {
    for (auto chunk = PngChunk::at(contents, PngChunk::first); chunk && chunk->type != "IEND";
         chunk = PngChunk::at(contents, chunk->end))
        if (chunk->type == "eXIf" && chunk->matches_checksum())
            return orientation_in(std::string{exif_header}.append(chunk->data));
    return 1;
}

int jpeg_orientation(std::string_view contents) {
    for (auto segment = JpegSegment::from(contents, JpegSegment::first);
         segment && segment->code != JpegSegment::start_of_scan; segment = JpegSegment::from(contents, segment->end))
        if (segment->code == JpegSegment::app1 && segment->data.starts_with(exif_header))
            return orientation_in(segment->data);
    return 1;
}

Picture upright(Picture stored, int orientation) {
    if (orientation == 1)
        return stored;
    const auto [mirror_x, mirror_y, transpose] = turns.at(orientation - 1);
    const std::size_t width = stored.width, height = stored.height, channels = stored.channels;
    Picture turned{transpose ? stored.height : stored.width, transpose ? stored.width : stored.height, stored.channels,
                   std::vector<std::uint8_t>(stored.samples.size())};
    for (std::size_t y = 0; y < height; ++y)
        for (std::size_t x = 0; x < width; ++x) {
            const std::size_t from = (mirror_y ? height - 1 - y : y) * width + (mirror_x ? width - 1 - x : x);
            const std::size_t to = transpose ? x * height + y : y * width + x;
            std::copy_n(&stored.samples[from * channels], channels, &turned.samples[to * channels]);
        }
    return turned;
}

} // namespace cleat::tools
