#include "examples/resnet50/safetensors.hpp"

#include "common/elements.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace resnet50 {
namespace {

constexpr std::size_t length_width = 8;
/// Parsed, JSON can take a hundred times its size.
constexpr std::uint64_t max_header_size = 1 << 20;

} // namespace

Safetensors::Safetensors(const std::filesystem::path& path) : file_{path} {
    const std::uint64_t length = file_.little_endian(0, length_width);
    if (length > max_header_size)
        file_.refuse(fmt::format("not a safetensors file: its header claims to be {} bytes long", length));
    const std::string text = file_.text(length_width, length);
    const std::uint64_t data_offset = length_width + length;
    const std::uint64_t data_size = file_.size() - data_offset;

    try {
        const nlohmann::json header = nlohmann::json::parse(text);
        for (const auto& [name, entry] : header.get_ref<const nlohmann::json::object_t&>()) {
            if (name == "__metadata__")
                continue;
            const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::uint64_t, std::uint64_t>>();
            if (begin > end || end > data_size)
                file_.refuse(fmt::format("tensor '{}' lies at bytes {} to {}, but the file has {} bytes of data", name,
                                         begin, end, data_size));
            entries_[name] = {entry.at("dtype").get<std::string>(), entry.at("shape").get<cleat::Dims>(),
                              data_offset + begin, end - begin};
        }
    } catch (const nlohmann::json::exception& error) {
        file_.refuse(fmt::format("damaged safetensors header: {}", error.what()));
    }
}

std::vector<float> Safetensors::read(const std::string& name, const cleat::Dims& shape) {
    const auto found = entries_.find(name);
    if (found == entries_.end())
        file_.refuse(fmt::format("has no tensor '{}'", name));
    const Entry& entry = found->second;
    if (entry.dtype != "F32" && entry.dtype != "F16")
        file_.refuse(fmt::format("tensor '{}' is {}; expected F32 or F16", name, entry.dtype));
    if (entry.shape != shape)
        file_.refuse(fmt::format("tensor '{}' has shape {}; expected {}", name, cleat::to_string(entry.shape),
                                 cleat::to_string(shape)));
    const cleat::TensorInfo info{shape, entry.dtype == "F32" ? cleat::DataType::f32 : cleat::DataType::f16};
    if (entry.size != info.bytes())
        file_.refuse(fmt::format("tensor '{}' has {} bytes; its shape needs {}", name, entry.size, info.bytes()));
    std::vector<float> values = cleat::tools::to_floats(file_.bytes(entry.offset, entry.size), info.type);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
        file_.refuse(fmt::format("tensor '{}' holds NaN or infinity", name));
    return values;
}

} // namespace resnet50
