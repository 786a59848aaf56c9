#include "probes/probes.hpp"

#include "probes/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace cleat::bench {
namespace {

// A burst is short, so that the driver's queue never fills, and then the device catches up.
constexpr std::size_t launches_per_sample = 16;
constexpr int fewest_bursts = 12;
constexpr int most_bursts = 400;
constexpr double patience_us = 1e6;

/// Holds back what is enqueued during its life.
class Gate {
public:
    explicit Gate(const Device& device) : event_{device.opencl} {
        const std::vector<cl::Event> events{event_};
        device.queue.enqueueMarkerWithWaitList(&events);
    }
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { clSetUserEventStatus(event_(), CL_COMPLETE); }

private:
    cl::UserEvent event_;
};

} // namespace

Figure measure_overhead(const Device& device, const Runner& runner) {
    runner.run();
    const Recording recording{[&] { runner.run(); }};
    device.queue.finish();
    const std::size_t launches = recording.launches();
    if (launches == 0 || launches != runner.op().stats().run_launches)
        throw std::runtime_error{fmt::format("recorded {} of {} launches", launches, runner.op().stats().run_launches)};

    const std::size_t calls = std::max<std::size_t>(launches_per_sample / launches, 1);
    const auto sample = [&](const auto& call) {
        const Stopwatch watch;
        for (std::size_t i = 0; i < calls; ++i)
            call();
        return watch.us() / static_cast<double>(calls * launches);
    };
    const auto ours = [&] { return sample([&] { runner.run(); }); };
    const auto raw = [&] { return sample([&] { recording.replay(device.queue()); }); };

    std::vector<double> raw_us, added_us;
    const Stopwatch watch;
    for (int burst = 0; burst < fewest_bursts || (burst < most_bursts && watch.us() < patience_us); ++burst) {
        {
            // A CPU device would compete with this thread for cores and caches.
            std::optional<Gate> gate;
            if (device.is_cpu)
                gate.emplace(device);
            ours();
            raw();
            // Those two warmed the caches. The mirrored order cancels any cost that grows with the queue.
            const double first = ours(), second = raw(), third = raw(), fourth = ours();
            raw_us.push_back((second + third) / 2);
            added_us.push_back((first + fourth) / 2 - raw_us.back());
        }
        device.queue.finish();
    }
    // The median of the differences between neighbouring samples is steadier than the difference of their medians.
    return {fmt::format("{:.2f} µs", median(added_us)),
            fmt::format("{:.2f} in OpenCL; launches: {}", median(raw_us), launches)};
}

} // namespace cleat::bench
