#pragma once

#include "common/files.hpp"

#include <cleat/tensor_info.hpp>

#include <map>
#include <string>
#include <vector>

namespace resnet50 {

/// A .safetensors file: the length of a JSON header, the header, then the tensors' bytes. Every failure is an
/// `InputError` that names the file.
class Safetensors {
public:
    explicit Safetensors(const std::filesystem::path& path);

    /// The named tensor, which must have this shape, be F32 or F16, and be finite.
    [[nodiscard]] std::vector<float> read(const std::string& name, const cleat::Dims& shape);

private:
    struct Entry {
        std::string dtype;
        cleat::Dims shape;
        std::uint64_t offset = 0; ///< From the start of the file.
        std::uint64_t size = 0;
    };

    cleat::tools::InputFile file_;
    std::map<std::string, Entry> entries_;
};

} // namespace resnet50
