#include "benchmark.hpp"
#include "common/command_line.hpp"
#include "common/errors.hpp"
#include "common/files.hpp"
#include "network.hpp"

#include <CLI/CLI.hpp>
#include <cleat/declaration.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <set>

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
    std::string workloads = beside_program("workloads.json");
    std::string python = "python3";
    bool list = false;
    bool no_peers = false;
    bool describe = false;
};

bool parse(Arguments& arguments, int argc, const char* const* argv) {
    CLI::App app{"Checks and times cleat's operators, beside their peers in the same run.", "cleat_bench"};
    app.add_option("--filter", arguments.filters,
                   "Only the rows whose name holds this text, or that of another --filter");
    app.add_option("--json", arguments.json, "Save the results")->type_name("FILE");
    app.add_option("--device", arguments.device, tools::device_help);
    app.add_option("--variant", arguments.variants, "Force this kernel variant on the rows that have it; or 'all'")
        ->type_name("NAME");
    app.add_option("--workloads", arguments.workloads, "Other rows than the stock ones")->type_name("FILE");
    app.add_option("--python", arguments.python, "The interpreter that has PyTorch and OpenCV 4")
        ->capture_default_str();
    app.add_flag("--list", arguments.list, "Print the rows' names and measure nothing");
    app.add_flag("--no-peers", arguments.no_peers, "Time cleat alone");
    app.add_flag("--describe", arguments.describe, "Print the kernels and the workspace of each row");
    app.footer("Exit status: 0 done, 1 a wrong result or another failure, 2 bad usage.");
    return tools::parse_command_line(app, argc, argv);
}

void check_variants(const std::vector<std::string>& variants) {
    std::set<std::string> known{all_variants};
    for (const Declaration* declaration : catalog())
        for (const std::string_view variant : declaration->variants)
            known.emplace(variant);
    for (const std::string& variant : variants)
        if (!known.contains(variant))
            throw tools::InputError{fmt::format("unknown variant '{}'; {}", variant,
                                                tools::suggest(variant, {known.begin(), known.end()}))};
}

struct Row {
    std::string name;
    std::function<void(Benchmark&)> run;
    bool available = true;
    bool vision = false;
};

std::vector<Row> all_rows(const std::filesystem::path& workloads) {
    std::vector<Row> rows;
    for (const Workload& workload : read_workloads(workloads))
        rows.push_back({workload.name, [=](Benchmark& bench) { bench.run_workload(workload); }, is_available(workload),
                        is_vision(workload)});

    for (const std::int64_t batch : {1, 32}) {
        const std::string name = fmt::format("arena/resnet50/f32/b{}", batch);
        rows.push_back({name, [=](Benchmark& bench) { bench.run_arena(name, DataType::f32, batch); }});
    }
    const auto add_overhead = [&](const std::string& name, const Benchmark::Build& build) {
        rows.push_back({name, [=](Benchmark& bench) { bench.run_overhead(name, build); }});
    };
    add_overhead("overhead/softmax", [](const Device& device) {
        const nlohmann::json fields{{"shape", {8, 128}}, {"axis", 1}};
        return make_problem({.name = "", .group = "", .op = "softmax", .type = "f32", .fields = fields})
            .build(device, "");
    });
    add_overhead("overhead/resnet50", [](const Device& device) { return resnet50_runner(device, DataType::f32, 1); });
    return rows;
}

void apply_filters(std::vector<Row>& rows, const std::vector<std::string>& filters) {
    const auto matches = [](const Row& row, const std::string& text) { return row.name.find(text) != row.name.npos; };
    for (const std::string& filter : filters)
        if (std::ranges::none_of(rows, [&](const Row& row) { return matches(row, filter); }))
            throw tools::InputError{fmt::format("no row's name holds '{}'; --list prints them", filter)};
    if (!filters.empty())
        std::erase_if(rows, [&](const Row& row) {
            return std::ranges::none_of(filters, [&](const std::string& filter) { return matches(row, filter); });
        });
}

void add_peers(Benchmark& benchmark, const Device& device, const std::string& python, const std::vector<Row>& rows) {
    benchmark.add_peer("copy", [&] { return copy_peer(device); });
    benchmark.add_peer("clblast", [&] { return clblast_peer(device); });
    benchmark.add_peer("openblas", [&] { return openblas_peer(device); });
    // These take seconds to start.
    if (!std::ranges::all_of(rows, &Row::vision))
        benchmark.add_peer("pytorch", [&] { return python_peer(device, python, beside_program("pytorch_peer.py")); });
    if (std::ranges::any_of(rows, &Row::vision))
        benchmark.add_peer("opencv", [&] { return python_peer(device, python, beside_program("opencv_peer.py")); });
}

int run(int argc, const char* const* argv) {
    Arguments arguments;
    if (!parse(arguments, argc, argv))
        return 0;
    check_variants(arguments.variants);
    std::vector<Row> rows = all_rows(arguments.workloads);
    apply_filters(rows, arguments.filters);
    if (arguments.list) {
        for (const Row& row : rows)
            fmt::print("{}{}\n", row.name, row.available ? "" : " (not available)");
        return 0;
    }
    if (!arguments.json.empty()) {
        // Never committed: it finds a path that cannot be written now, and not after minutes of measuring.
        const tools::StagedFile trial{arguments.json, {}};
    }

    const Device device{tools::select_device(arguments.device)};
    Report report{device};
    Benchmark benchmark{device, report, arguments.variants, arguments.describe};
    if (!arguments.no_peers)
        add_peers(benchmark, device, arguments.python, rows);
    for (const Row& row : rows)
        row.run(benchmark);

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
