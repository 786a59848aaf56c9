#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::tools {

/// A call in a file of workloads.
struct CallLine {
    std::string name;
    /// Where to look for a mistake in it.
    std::string place;
    /// In the syntax of `cleat explain`.
    std::string text;
};

/// The calls that the benchmark makes for the rows of a file with this text. Vision rows and networks are left out.
[[nodiscard]] std::vector<CallLine> benchmark_lines(const std::filesystem::path& file, std::string_view text);

} // namespace cleat::tools
