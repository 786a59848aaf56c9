// The files that slots are read from and written to: .npy arrays and pictures.
#pragma once

#include "common/npy.hpp"
#include "common/picture/picture.hpp"

#include <cleat/slot.hpp>

#include <variant>

namespace cleat::tools {

/// An array, or a picture as grey u8 `[H,W]`. The contents tell which.
class TensorFile {
public:
    /// Decodes a picture, but reads only the header of an array. Throws an `InputError` that names the file.
    explicit TensorFile(const std::filesystem::path& path);

    [[nodiscard]] TensorInfo info() const;
    /// As `NpyFile::foreign_type`.
    [[nodiscard]] std::string_view foreign_type() const;
    /// In its own colours. Null for an array.
    [[nodiscard]] const Picture* picture() const { return std::get_if<Picture>(&contents_); }
    /// The elements in the order that `info` describes, converted to `type`.
    [[nodiscard]] std::vector<std::byte> read(DataType type);

private:
    std::variant<NpyFile, Picture> contents_;
};

/// Whether the name ends in .png, in either case.
[[nodiscard]] bool names_a_png(const std::filesystem::path& path);
/// Throws an `InputError` if the name promises a format that cannot hold this output.
void check_output_format(const std::filesystem::path& path, Slot slot, const TensorInfo& info);
/// A PNG if the name says so, and otherwise a .npy file. `elements` are dense and row-major.
[[nodiscard]] StagedFile stage_output(const std::filesystem::path& path, const TensorInfo& info,
                                      std::span<const std::byte> elements);

} // namespace cleat::tools
