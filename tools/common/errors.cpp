#include "common/errors.hpp"

#include "common/interruption.hpp"
#include "common/opencl.hpp"

#include <cleat/error.hpp>

#include <fmt/core.h>

#include <csignal>
#include <cstdio>

namespace cleat::tools {

InputError::InputError(const std::filesystem::path& file, std::string_view problem)
    : std::runtime_error{fmt::format("{}: {}", file.string(), problem)} {}

int report_errors(std::string_view program, const std::function<int()>& body) {
    // Past a limit on file sizes a write then fails, as on a full disk, and its temporary file is removed.
    std::signal(SIGXFSZ, SIG_IGN);
    handle_interruptions();
    const auto fail = [&](int status, std::string_view reason) {
        fmt::print(stderr, "{}: {}\n", program, reason);
        return status;
    };
    try {
        const int status = body();
        return std::fflush(stdout) == 0 ? status : fail(exit_failure, "cannot write to standard output");
    } catch (const InputError& error) {
        return fail(exit_bad_input, error.what());
    } catch (const Error& error) {
        return fail(error.code() == ErrorCode::invalid_argument ? exit_bad_input : exit_failure, error.what());
    } catch (const cl::Error& error) {
        return fail(exit_failure, fmt::format("{} failed with OpenCL error {}", error.what(), error.err()));
    } catch (const std::bad_alloc&) {
        return fail(exit_failure, "out of memory");
    } catch (const std::exception& error) {
        return fail(exit_failure, error.what());
    }
}

} // namespace cleat::tools
