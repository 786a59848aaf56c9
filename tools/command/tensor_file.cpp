#include "command/tensor_file.hpp"

#include "common/elements.hpp"
#include "common/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace cleat::tools {
namespace {

namespace fs = std::filesystem;

std::variant<NpyFile, Picture> open(const fs::path& path) {
    if (is_picture(path))
        return read_picture(path);
    return NpyFile{path, "not a .npy file, nor a PNG, JPEG, PGM or PPM picture"};
}

bool ends_with_ignoring_case(const fs::path& path, std::string_view ending) {
    std::string name = path.string();
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return name.ends_with(ending);
}

} // namespace

TensorFile::TensorFile(const fs::path& path) : contents_{open(path)} {}

TensorInfo TensorFile::info() const {
    if (picture() != nullptr)
        return {{picture()->height, picture()->width}, DataType::u8};
    return std::get<NpyFile>(contents_).info();
}

std::string_view TensorFile::foreign_type() const {
    return picture() == nullptr ? std::get<NpyFile>(contents_).foreign_type() : "";
}

std::vector<std::byte> TensorFile::read(DataType type) {
    if (picture() == nullptr)
        return std::get<NpyFile>(contents_).read(type);
    const Picture grey = to_grey(*picture());
    return convert(std::as_bytes(std::span{grey.samples}), DataType::u8, type);
}

bool names_a_png(const fs::path& path) { return ends_with_ignoring_case(path, ".png"); }

void check_output_format(const fs::path& path, Slot slot, const TensorInfo& info) {
    constexpr std::array other_pictures{".jpg", ".jpeg", ".pgm", ".ppm",  ".pnm",
                                        ".bmp", ".gif",  ".tif", ".tiff", ".webp"};
    if (std::ranges::any_of(other_pictures, [&](const char* ending) { return ends_with_ignoring_case(path, ending); }))
        throw InputError{path, "pictures are written only as PNG; end the name in .png or .npy"};
    if (!names_a_png(path))
        return;
    if (info.type != DataType::u8 || info.rank() != 2)
        throw InputError{path, fmt::format("a PNG holds u8 [H,W], but {} is {}; write it to a .npy file", slot.name(),
                                           to_string(info))};
    check_picture_size(path, info.shape[1], info.shape[0]);
}

StagedFile stage_output(const fs::path& path, const TensorInfo& info, std::span<const std::byte> elements) {
    if (!names_a_png(path))
        return stage_npy(path, info.shape, info.type, elements);
    const auto* samples = reinterpret_cast<const std::uint8_t*>(elements.data());
    return stage_png(
        path,
        {static_cast<int>(info.shape[1]), static_cast<int>(info.shape[0]), 1, {samples, samples + elements.size()}});
}

} // namespace cleat::tools
