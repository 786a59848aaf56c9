// What each subcommand of `cleat` does. `device` is a choice for `select_device`.
#pragma once

#include "command/call.hpp"

#include <string_view>

namespace cleat::tools {

/// As typed: one call, or a file of them.
struct TuneArguments {
    CallArguments call;
    std::optional<std::string> workloads;
    std::vector<std::string> filters;
    bool list = false;
};

struct CheckArguments {
    std::string report = "cleat-report.txt";
    std::string tuning = "cleat-tuning.json";
    std::vector<std::string> filters;
    bool list = false;
};

void list_devices(std::string_view device);
void list_operators();
void show_operator(const Declaration& declaration);
void list_operators_as_markdown();
void show_operator_as_markdown(const Declaration& declaration);

void run(const CallArguments& arguments, std::string_view device);
void explain(const CallArguments& arguments, std::string_view device);
void tune(const TuneArguments& arguments, std::string_view device);
/// Whether it found nothing wrong.
[[nodiscard]] bool check(const CheckArguments& arguments, std::string_view device);

} // namespace cleat::tools
