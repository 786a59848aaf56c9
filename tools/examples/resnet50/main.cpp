// Classifies pictures with ResNet-50 as an inference runtime would, owning the OpenCL context and all memory.
#include "common/command_line.hpp"
#include "common/errors.hpp"
#include "common/npy.hpp"
#include "examples/resnet50/model.hpp"
#include "examples/resnet50/server.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
#include <numeric>

namespace resnet50 {
namespace {

using cleat::tools::Runtime;
using cleat::tools::StagedFile;
using Clock = std::chrono::steady_clock;
/// Preprocessed pictures, or their logits.
using Rows = std::vector<std::vector<float>>;

constexpr int labels_shown = 5;

struct Settings {
    std::vector<std::string> pictures;
    std::string model;
    std::string device;
    std::string type = "f32";
    std::size_t threads = 4;
    std::size_t arenas = 2;
    std::size_t requests = 16;
    std::string input_file;
    std::string logits_file;
};

bool parse(Settings& settings, int argc, const char* const* argv) {
    CLI::App app{"Classifies pictures with ResNet-50, then serves them from several threads.", "resnet50"};
    app.add_option("PICTURE", settings.pictures, "JPEG, PNG, PGM or PPM files")->type_name("")->required();
    app.add_option("--model", settings.model, "A folder with microsoft/resnet-50's files. Default: seeded weights")
        ->type_name("FOLDER");
    app.add_option("--device", settings.device, cleat::tools::device_help)->type_name("DEVICE");
    app.add_option("--type", settings.type, "The type of the weights and activations")
        ->check(CLI::IsMember({"f32", "f16", "bf16"}))
        ->capture_default_str();
    const auto add_count = [&](const char* flag, std::size_t& count, int most, const char* help) {
        app.add_option(flag, count, help)->check(CLI::Range(1, most).description(""))->capture_default_str();
    };
    add_count("--threads", settings.threads, 256, "Threads that serve requests");
    add_count("--arenas", settings.arenas, 256, "Arenas that the threads share");
    add_count("--requests", settings.requests, 1'000'000, "Requests to serve, cycling through the pictures");
    app.add_option("--save-input", settings.input_file, "Write the network's input, [N,3,H,W]")->type_name("NPY");
    app.add_option("--save-logits", settings.logits_file, "Write the logits, [N,1000]")->type_name("NPY");
    return cleat::tools::parse_command_line(app, argc, argv);
}

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double megabytes(std::size_t bytes) { return static_cast<double>(bytes) / 1e6; }

void print_top_labels(const std::vector<float>& logits, const std::vector<std::string>& labels) {
    if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); }))
        throw std::runtime_error{"the logits are not finite: the weights are damaged, or overflow this type"};
    std::vector<std::size_t> ranking(logits.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::stable_sort(ranking, std::greater{}, [&](std::size_t id) { return logits[id]; });

    const auto odds = [&](std::size_t id) { return std::exp(logits[id] - logits[ranking.front()]); };
    const double total = std::transform_reduce(ranking.begin(), ranking.end(), 0.0, std::plus{}, odds);
    for (const std::size_t id : std::span{ranking}.first(labels_shown))
        fmt::print("  {:6.2f}%  {}\n", 100 * odds(id) / total, labels[id]);
}

/// The milliseconds that all requests take. Every answer must equal, bit for bit, that of a lone run.
double serve(const Runtime& runtime, const Server& server, const Settings& settings, const Rows& pictures,
             const Rows& expected) {
    std::vector<Worker> workers;
    workers.reserve(settings.threads);
    while (workers.size() < settings.threads)
        workers.emplace_back(runtime, server);

    std::atomic<std::size_t> next_request = 0;
    const auto work = [&](Worker* worker) {
        for (std::size_t request = next_request++; request < settings.requests; request = next_request++) {
            const std::size_t picture = request % pictures.size();
            if (worker->classify(pictures[picture]) != expected[picture])
                throw std::runtime_error{fmt::format("request {} differs from a lone run on its picture", request)};
        }
    };
    const Clock::time_point start = Clock::now();
    std::vector<std::future<void>> threads;
    threads.reserve(workers.size());
    for (Worker& worker : workers)
        threads.push_back(std::async(std::launch::async, work, &worker));
    for (std::future<void>& thread : threads)
        thread.get();
    return milliseconds_since(start);
}

void print_memory(const Server& server) {
    const cleat::Operator& op = server.network.op;
    fmt::print("Arena    {:.1f} MB for {:.1f} MB of intermediates, of which {:.1f} MB are live at once\n",
               megabytes(server.arena_size), megabytes(op.stats().intermediate_bytes),
               megabytes(op.stats().peak_live_bytes));
    fmt::print("Weights  {:.1f} MB packed and shared by all threads; {:.1f} MB of originals freed\n",
               megabytes(total_size(op.workspace(), cleat::MemoryLifetime::Persistent)),
               megabytes(server.network.freed_bytes));
}

/// Stacks the rows into one f32 array of `[N, shape...]`, moving their interleaved channels to the front.
StagedFile stage(const std::string& path, const Rows& rows, cleat::Dims shape, std::size_t channels) {
    std::vector<float> values;
    for (const std::vector<float>& row : rows)
        for (std::size_t channel = 0; channel < channels; ++channel)
            for (std::size_t i = channel; i < row.size(); i += channels)
                values.push_back(row[i]);
    shape.insert(shape.begin(), std::ssize(rows));
    return cleat::tools::stage_npy(path, shape, cleat::DataType::f32, std::as_bytes(std::span{values}));
}

void classify_and_serve(const Settings& settings) {
    Model model = settings.model.empty() ? seeded_model() : load_model(settings.model);
    const int size = model.preprocessing.size;
    Rows pictures;
    for (const std::string& path : settings.pictures)
        pictures.push_back(load_picture(path, model.preprocessing));

    const Runtime runtime{cleat::tools::select_device(settings.device), cleat::ProgramStore::in_user_cache()};
    fmt::print("ResNet-50 in {} on {}\n", settings.type, cleat::tools::name_of(runtime.device));
    if (settings.model.empty())
        fmt::print("The weights are seeded, so the labels mean nothing.\n");
    fmt::print("Compiling kernels and packing weights...\n");
    std::fflush(stdout);

    Clock::time_point start = Clock::now();
    const NetworkOptions options{.type = cleat::parse_data_type(settings.type), .size = size};
    const Server server{runtime, build_network(runtime, std::exchange(model.weights, {}), options), settings.arenas};
    Worker lone{runtime, server};
    std::ignore = lone.classify(pictures.front()); // Some drivers finish compiling on the first launch.
    const double set_up = milliseconds_since(start);

    start = Clock::now();
    Rows logits;
    for (const std::vector<float>& picture : pictures)
        logits.push_back(lone.classify(picture));
    const double latency = milliseconds_since(start) / static_cast<double>(pictures.size());

    for (std::size_t i = 0; i < pictures.size(); ++i) {
        fmt::print("\n{}\n", settings.pictures[i]);
        print_top_labels(logits[i], model.labels);
    }
    fmt::print("\nSet-up   {:.1f} s: {} programs, {} launches a run\n", set_up / 1000, runtime.context.program_count(),
               server.network.op.stats().run_launches);
    fmt::print("Time     {:.1f} ms a picture\n", latency);
    std::fflush(stdout);
    const double rate =
        1000 * static_cast<double>(settings.requests) / serve(runtime, server, settings, pictures, logits);
    fmt::print("Serving  {:.1f} pictures a second: {} requests, {} threads, {} arenas, all answers identical\n", rate,
               settings.requests, settings.threads, settings.arenas);
    print_memory(server);

    std::vector<StagedFile> files;
    if (!settings.input_file.empty())
        files.push_back(stage(settings.input_file, pictures, {3, size, size}, 3));
    if (!settings.logits_file.empty())
        files.push_back(stage(settings.logits_file, logits, {classes}, 1));
    commit_all(files);
}

} // namespace
} // namespace resnet50

int main(int argc, char** argv) {
    return cleat::tools::report_errors("resnet50", [&] {
        if (resnet50::Settings settings; resnet50::parse(settings, argc, argv))
            resnet50::classify_and_serve(settings);
        return 0;
    });
}
