#include "helpers/compile/side_by_side.hpp"

#include <atomic>
#include <thread>
#include <utility>

namespace cleat::detail {
namespace {

/// Null unless this thread is taking tasks, and may still start the next.
thread_local const std::function<void()>* start_next_thread = nullptr;

} // namespace

void before_waiting_for_compiler() {
    if (const std::function<void()>* const start = std::exchange(start_next_thread, nullptr))
        (*start)();
}

void for_each_side_by_side(const Device& device, std::size_t count, const std::function<void(std::size_t)>& task) {
    std::atomic<std::size_t> next = 0;
    const std::function<void(std::size_t)> take_tasks = [&](std::size_t threads) {
        std::future<void> others;
        // Under the default policy, a thread that cannot be started leaves its share to the others.
        const std::function<void()> start = [&] {
            if (threads > 1 && next < count)
                others = std::async(take_tasks, threads - 1);
        };
        start_next_thread = &start;
        for (std::size_t index = next++; index < count; index = next++)
            task(index);
        start_next_thread = nullptr;
    };
    static const std::size_t cores = std::thread::hardware_concurrency(); // It reads a file.
    // Oclgrind, the simulator, crashes or hangs if two threads compile at once.
    take_tasks(device.kind == Device::Kind::simulator ? 1 : cores);
}

} // namespace cleat::detail
