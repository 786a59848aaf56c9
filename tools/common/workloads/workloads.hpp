// The rows of a workloads file.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cleat::tools {

inline constexpr std::uint64_t max_workloads_bytes = 1 << 20;

/// One case of one family, at one type and batch size.
struct Workload {
    std::string name; ///< Such as `conv2d/3x3-56/f16/b64`.
    std::string op;   ///< The operator or network that does the work.
    std::string type; ///< Empty in a family without types.
    /// The means that it counts in, such as `conv2d/f16` and `conv2d/f16/b64`.
    std::vector<std::string> groups;
    /// The case's own fields, its family's, `batch` or `stage` where the family lists those, and `math` where it
    /// follows the type, as in `f32-split`.
    nlohmann::json fields;
};

/// `content` is a family's entry in a workloads file. A case with `types` of its own has rows only for those.
[[nodiscard]] std::vector<Workload> family_rows(const std::string& family, const nlohmann::ordered_json& content);
/// In the order of the file. Throws `InputError` for one that is unreadable or malformed.
[[nodiscard]] std::vector<Workload> read_workloads(const std::filesystem::path& file);
/// The same, from the text of `file`.
[[nodiscard]] std::vector<Workload> parse_workloads(const std::string& text, const std::filesystem::path& file);

} // namespace cleat::tools
