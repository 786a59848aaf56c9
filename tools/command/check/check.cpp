// `cleat check`.
#include "command/subcommands.hpp"

#include "command/check/calls.hpp"
#include "command/check/survey.hpp"
#include "command/tune/tuning_file.hpp"
#include "common/errors.hpp"
#include "common/files.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <tuple>

namespace cleat::tools {
namespace {

StagedFile stage_report(const std::filesystem::path& file, const std::string& report) {
    return {file, {std::as_bytes(std::span{report})}};
}

/// Before the minutes that the calls take.
void check_files(const CheckArguments& arguments) {
    if (arguments.report.empty() || arguments.tuning.empty())
        throw InputError{"--report and --tuning each need the name of a file"};
    const auto resolved = [](const std::string& path) {
        std::error_code unresolved; // Writing the file will report it.
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
    };
    check_updatable(arguments.tuning);
    if (resolved(arguments.report) == resolved(arguments.tuning))
        throw InputError{arguments.report, "named for both the report and the tuning"};
    if (std::error_code ignored; !std::filesystem::is_fifo(arguments.report, ignored)) // Its reader would leave.
        stage_report(arguments.report, "");
}

} // namespace

bool check(const CheckArguments& arguments, std::string_view device) {
    std::vector<CheckedCall> calls = calls_to_check(arguments.filters);
    if (arguments.list) {
        for (const CheckedCall& call : calls)
            fmt::print("{}\n", call.name);
        return true;
    }
    check_files(arguments);
    const Runtime runtime{select_device(device), ProgramStore::in_user_cache()};
    // A simulator claims to be every kind of device. Its times say nothing, and the calls for them would take it days.
    if ((~runtime.device.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == 0)
        std::erase_if(calls, [](const CheckedCall& call) { return call.is_timed; });

    std::string report;
    const ReportWriter write = [&](const std::string& text) {
        report += text;
        fmt::print("{}", text);
        std::ignore = std::fflush(stdout); // A failure is reported when the command ends.
    };
    write("cleat " CLEAT_VERSION " check\n");
    const bool is_right = survey_device(runtime, calls, arguments.tuning, write);
    stage_report(arguments.report, report).commit();
    fmt::print("The report is in {}\n", arguments.report);
    return is_right;
}

} // namespace cleat::tools
