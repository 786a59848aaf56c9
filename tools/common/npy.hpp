// NumPy's .npy files.
#pragma once

#include "common/files.hpp"

#include <cleat/tensor_info.hpp>

namespace cleat::tools {

/// A file of format version 1, 2 or 3, in either byte order and either axis order.
class NpyFile {
public:
    /// Reads and checks the header alone. Throws an `InputError` that names the file, and says `if_foreign` of one
    /// in another format.
    explicit NpyFile(const std::filesystem::path& path, std::string_view if_foreign = "not a .npy file");

    /// Fortran order shows as strides, and a type that cleat lacks as the nearest that it has.
    [[nodiscard]] const TensorInfo& info() const { return info_; }
    /// NumPy's name for the type in the file, such as `float64`, if cleat lacks it. Otherwise empty.
    [[nodiscard]] std::string_view foreign_type() const { return foreign_type_; }
    /// The elements in the order that `info` describes, converted to `type`.
    [[nodiscard]] std::vector<std::byte> read(DataType type);

private:
    InputFile file_;
    TensorInfo info_;
    std::string_view foreign_type_;
    std::size_t item_size_ = 0;
    bool big_endian_ = false;
    std::uint64_t data_offset_ = 0;
};

/// `elements` are dense and row-major.
[[nodiscard]] StagedFile stage_npy(const std::filesystem::path& path, const Dims& shape, DataType type,
                                   std::span<const std::byte> elements);

} // namespace cleat::tools
