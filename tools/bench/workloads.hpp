// The rows of a workloads file.
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace cleat::bench {

/// One case of one family, at one type and batch size.
struct Workload {
    std::string name;  ///< Such as `conv2d/3x3-56/f16/b64`.
    std::string group; ///< The name without its case: the rows that are averaged together.
    std::string op;    ///< The operator or network that does the work.
    std::string type;  ///< Empty in a family without types.
    /// The case's own fields, its family's, and `batch` where the family lists batch sizes.
    nlohmann::json fields;
};

/// In the order of the file. Throws `InputError` for one that is unreadable or malformed.
[[nodiscard]] std::vector<Workload> read_workloads(const std::filesystem::path& file);

} // namespace cleat::bench
