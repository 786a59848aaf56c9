#include "benchmark.hpp"
#include "common/command_line.hpp"
#include "common/errors.hpp"
#include "common/files.hpp"
#include "device.hpp"
#include "probes/probes.hpp"
#include "problems/random_gemm.hpp"

#include <CLI/CLI.hpp>
#include <cleat/declaration.hpp>
#include <cleat/tuning.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <tuple>

namespace cleat::bench {
namespace {

/// The workloads and the peers' scripts lie beside the program, in a build folder and in a bundle.
std::filesystem::path beside_program(const char* name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

struct Arguments {
    std::vector<std::string> filters;
    std::vector<std::string> variants;
    std::string json;
    std::string device;
    std::string workloads;
    std::string tuning;
    std::string python = "python3";
    std::uint64_t seed = 1;
    std::optional<std::size_t> cache_mib;
    bool list = false;
    bool no_peers = false;
    bool describe = false;

    bool soak = false;
    std::size_t runs = 1'000'000;

    bool start_once = false;
    std::string type;
    std::string store;
};

bool parse(Arguments& arguments, int argc, const char* const* argv) {
    CLI::App app{"Checks and times cleat's operators, beside their peers in the same run.", "cleat_bench"};
    app.add_option("--filter", arguments.filters,
                   "Only the rows whose name holds one of these regular expressions, such as conv2d 'gemm/.*/f32$'")
        ->type_name("PATTERN");
    app.add_option("--json", arguments.json, "Save the results")->type_name("FILE");
    app.add_option("--device", arguments.device, tools::device_help);
    app.add_option("--variant", arguments.variants, "Force this kernel variant on the rows that have it; or 'all'")
        ->type_name("NAME");
    CLI::Option* const workloads =
        app.add_option("--workloads", arguments.workloads, "Other rows than the stock and the random ones")
            ->type_name("FILE");
    app.add_option("--seed", arguments.seed, "Draws the shapes of the gemm_random rows")
        ->capture_default_str()
        ->excludes(workloads);
    app.add_option("--tuning", arguments.tuning, "Take the variants that `cleat tune` saved")->type_name("FILE");
    app.add_option("--cache", arguments.cache_mib,
                   "The size of the last-level cache, which operands are kept out of; 0 lets them stay in it")
        ->type_name("MIB")
        ->check(CLI::Range(0, 4096));
    app.add_option("--python", arguments.python,
                   "The interpreter that has PyTorch, OpenCV 4, and ONNX with its Runtime")
        ->capture_default_str();
    app.add_flag("--list", arguments.list, "Print the rows' names and measure nothing");
    app.add_flag("--no-peers", arguments.no_peers, "Time cleat alone");
    app.add_flag("--describe", arguments.describe, "Print the kernels and the workspace of each row");

    CLI::App* const soak = app.add_subcommand("soak", "Run shared operators on 16 threads; check results and memory");
    soak->fallthrough()->callback([&] { arguments.soak = true; });
    soak->add_option("--runs", arguments.runs, "In all threads together")
        ->capture_default_str()
        ->check(CLI::Range(1LL, 1'000'000'000'000LL));
    for (const char* flag : {"--cache", "--json", "--variant", "--workloads"})
        soak->excludes(app.get_option(flag));

    CLI::App* const start = app.add_subcommand(start_once_command)->group("");
    start->callback([&] { arguments.start_once = true; });
    start->add_option("type", arguments.type)->required();
    start->add_option("store", arguments.store)->required();

    app.footer("Exit status: 0 done, 1 a wrong result or another failure, 2 bad usage.");
    return tools::parse_command_line(app, argc, argv);
}

void check_variants(const std::vector<std::string>& variants) {
    for (const std::string& variant : variants)
        if (variant != every_variant)
            std::ignore = find_variant(variant);
}

std::vector<Workload> all_workloads(const Arguments& arguments) {
    if (arguments.soak)
        return tools::read_workloads(beside_program("soak.json"));
    if (!arguments.workloads.empty())
        return tools::read_workloads(arguments.workloads);
    std::vector<Workload> workloads = tools::read_workloads(beside_program("workloads.json"));
    const std::vector<Workload> drawn = random_gemms(workloads, arguments.seed);
    const auto is_gemm = [](const Workload& workload) { return workload.name.starts_with("gemm/"); };
    workloads.insert(std::ranges::find_if_not(workloads, is_gemm), drawn.begin(), drawn.end());
    return workloads;
}

std::regex parse_filter(const std::string& filter) {
    try {
        return std::regex{filter};
    } catch (const std::regex_error& error) {
        throw tools::InputError{fmt::format("--filter '{}' is not a regular expression: {}", filter, error.what())};
    }
}

void apply_filters(std::vector<Workload>& workloads, std::vector<Probe>& probes,
                   const std::vector<std::string>& filters) {
    if (filters.empty())
        return;
    std::vector<std::regex> patterns;
    for (const std::string& filter : filters) {
        const std::regex& pattern = patterns.emplace_back(parse_filter(filter));
        const auto matches = [&](const auto& row) { return std::regex_search(row.name, pattern); };
        if (std::ranges::none_of(workloads, matches) && std::ranges::none_of(probes, matches))
            throw tools::InputError{fmt::format("no row's name holds '{}'; --list prints them", filter)};
    }
    const auto unwanted = [&](const auto& row) {
        return std::ranges::none_of(patterns,
                                    [&](const std::regex& pattern) { return std::regex_search(row.name, pattern); });
    };
    std::erase_if(workloads, unwanted);
    std::erase_if(probes, unwanted);
}

void add_peers(Benchmark& benchmark, const Device& device, const std::string& python,
               const std::vector<Workload>& rows) {
    benchmark.add_peer("copy", [&] { return copy_peer(device); });
    benchmark.add_peer("plain", [&] { return plain_peer(device); });
    benchmark.add_peer("clblast", [&] { return clblast_peer(device); });
    benchmark.add_peer("openblas", [&] { return openblas_peer(device); });
    const auto is_for_onnxruntime = [&](const Workload& row) {
        return is_provider_row(row) || (device.is_cpu && (row.op == "gemm" || row.op == "conv2d" || is_network(row)));
    };
    // These take seconds to start.
    if (!std::ranges::all_of(rows, is_vision))
        benchmark.add_peer("pytorch", [&] { return python_peer(device, python, beside_program("pytorch_peer.py")); });
    if (std::ranges::any_of(rows, is_for_onnxruntime))
        benchmark.add_peer("onnxruntime",
                           [&] { return python_peer(device, python, beside_program("onnxruntime_peer.py")); });
    if (std::ranges::any_of(rows, is_vision))
        benchmark.add_peer("opencv", [&] { return python_peer(device, python, beside_program("opencv_peer.py")); });
    if (device.is_cpu && std::ranges::any_of(rows, [](const Workload& row) { return row.op == "llm"; }))
        benchmark.add_peer("llama.cpp",
                           [&] { return python_peer(device, python, beside_program("llama_cpp_peer.py")); });
}

void add_provider(Benchmark& benchmark, const Device& device, const Arguments& arguments) {
    std::map<std::string, std::string> options{{"device", std::to_string(device.number())}};
    if (!arguments.tuning.empty())
        options["tuning"] = arguments.tuning;
    benchmark.add_provider(
        [&] { return python_peer(device, arguments.python, beside_program("provider_peer.py"), options); });
}

int run(int argc, const char* const* argv) {
    Arguments arguments;
    if (!parse(arguments, argc, argv))
        return 0;
    if (arguments.start_once) {
        Device device{tools::select_device(arguments.device)};
        start_once(device, parse_data_type(arguments.type), arguments.store);
        return 0;
    }
    check_variants(arguments.variants);
    std::vector<Workload> workloads = all_workloads(arguments);
    std::vector<Probe> probes = arguments.soak ? std::vector<Probe>{} : all_probes(workloads);
    apply_filters(workloads, probes, arguments.filters);
    if (arguments.list) {
        for (const Workload& workload : workloads)
            fmt::print("{}\n", workload.name);
        for (const Probe& probe : probes)
            fmt::print("{}\n", probe.name);
        return 0;
    }
    if (!arguments.json.empty()) {
        // Never committed: it finds a path that cannot be written now, and not after minutes of measuring.
        const tools::StagedFile trial{arguments.json, {}};
    }

    Device device{tools::select_device(arguments.device)};
    if (!arguments.tuning.empty())
        device.context = device.context.with_tuning(Tuning::load(arguments.tuning));
    if (arguments.soak) {
        soak(device, workloads, arguments.runs);
        return 0;
    }
    const std::size_t cache_bytes = arguments.cache_mib ? *arguments.cache_mib << 20 : last_level_cache(device.device);
    Report report{device, cache_bytes};
    Benchmark benchmark{device, cache_bytes, report, arguments.variants, arguments.describe};
    if (!arguments.no_peers)
        add_peers(benchmark, device, arguments.python, workloads);
    if (std::ranges::any_of(workloads, is_provider_row))
        add_provider(benchmark, device, arguments);
    benchmark.run_workloads(workloads);
    for (const Probe& probe : probes)
        benchmark.attempt(probe.name, [&] { report.probe(probe.name, probe.measure(device)); });

    report.print_summary();
    if (!arguments.json.empty())
        report.save(arguments.json);
    return report.failed() ? tools::exit_failure : 0;
}

} // namespace
} // namespace cleat::bench

int main(int argc, char** argv) {
    return cleat::tools::report_errors("cleat_bench", [&] { return cleat::bench::run(argc, argv); });
}
