#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string_view>

namespace cleat::tools {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;

/// The user's mistake: bad usage, or a file that is not what it should be.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    InputError(const std::filesystem::path& file, std::string_view problem);
};

/// The exit status of `body`. If it throws, prints `program: reason` and gives one of the two statuses above.
[[nodiscard]] int report_errors(std::string_view program, const std::function<int()>& body);

} // namespace cleat::tools
