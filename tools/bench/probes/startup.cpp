#include "probes/probes.hpp"

#include "examples/resnet50/network.hpp"
#include "problems/makers.hpp"
#include "subprocess.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace cleat::bench {
namespace {

constexpr int warm_starts = 3;

/// A new folder, which is removed with all that it holds.
class TemporaryFolder {
public:
    TemporaryFolder() : path_{std::filesystem::temp_directory_path() / "cleat_bench.XXXXXX"} {
        if (mkdtemp(path_.data()) == nullptr)
            throw std::system_error{errno, std::generic_category(), "cannot create " + path_};
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// A context saves each program that it compiles.
class CountingStore : public ProgramStore {
public:
    explicit CountingStore(const std::string& folder) : files_{in_folder(folder)} {}

    [[nodiscard]] std::vector<std::byte> load(const std::string& key) override { return files_->load(key); }
    void save(const std::string& key, std::span<const std::byte> entry) override {
        ++saves_;
        files_->save(key, entry);
    }
    [[nodiscard]] std::size_t saves() const { return saves_; }

private:
    std::shared_ptr<ProgramStore> files_;
    std::atomic<std::size_t> saves_ = 0;
};

} // namespace

Figure measure_startup(const Device& device, DataType type) {
    const Problem problem = resnet50_problem({{"batch", 1}, {"size", resnet50::NetworkOptions{}.size}}, type);
    const TemporaryFolder folder;
    const auto start = [&](bool cold) {
        const Subprocess child{
            {"env", "CUDA_CACHE_PATH=" + folder.path() + "/nvidia", "POCL_CACHE_DIR=" + folder.path() + "/pocl",
             std::filesystem::read_symlink("/proc/self/exe"), "--device", std::to_string(device.number()),
             start_once_command, std::string{to_string(type)}, folder.path() + "/cleat"}};
        nlohmann::json reply = child.receive();
        const std::size_t programs = reply.at("programs"), compiled = reply.at("compiled");
        if (compiled != (cold ? programs : 0))
            throw std::runtime_error{
                fmt::format("a {} start compiled {} of {} programs", cold ? "cold" : "warm", compiled, programs)};
        check_ours(problem.samples, {problem.output, reply.at("logits").get<std::vector<std::byte>>()});
        return reply;
    };

    const nlohmann::json cold = start(true);
    std::vector<double> warm_us(warm_starts);
    std::ranges::generate(warm_us, [&]() -> double { return start(false).at("us"); });
    return {fmt::format("{:.1f} ms", median(warm_us) / 1e3),
            fmt::format("at most {:.1f} ms; cold {:.1f} s; programs: {}", std::ranges::max(warm_us) / 1e3,
                        cold.at("us").get<double>() / 1e6, cold.at("programs").get<int>())};
}

void start_once(Device& device, DataType type, const std::string& folder) {
    const resnet50::Weights& weights = resnet50_weights();

    const Stopwatch watch;
    const auto store = std::make_shared<CountingStore>(folder);
    device.context = Context{device.opencl(), device.device(), store};
    const Operator network = resnet50::configure_network(device.context, weights, {.type = type});
    const double us = watch.us();

    const Runner runner = resnet50_runner(device, type, 1);
    runner.run();
    const HostTensor logits = runner.results().at("dst");
    tell_parent({{"us", us},
                 {"programs", device.context.program_count()},
                 {"compiled", store->saves()},
                 {"logits", std::vector(logits.bytes().begin(), logits.bytes().end())}});
}

} // namespace cleat::bench
