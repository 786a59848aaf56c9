#include "helpers/compile/side_by_side.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace cleat::detail {

void run_side_by_side(const Device& device, std::size_t count, const std::function<void(std::size_t)>& work) {
    std::vector<std::packaged_task<void(std::size_t)>> tasks;
    std::vector<std::future<void>> results;
    while (tasks.size() < count)
        results.push_back(tasks.emplace_back(std::cref(work)).get_future());
    std::atomic<std::size_t> next = 0;
    const auto take_tasks = [&] {
        for (std::size_t index = next++; index < count; index = next++)
            tasks[index](index);
    };
    static const std::size_t cores = std::thread::hardware_concurrency(); // It reads a file.
    // Oclgrind, the simulator, crashes or hangs if two threads compile at once.
    const std::size_t threads = device.kind == Device::Kind::simulator ? 1 : std::min(cores, count);
    // Under the default policy, a thread that cannot be started leaves its share to the others.
    std::vector<std::future<void>> others;
    while (others.size() + 1 < threads)
        others.push_back(std::async(take_tasks));
    take_tasks();
    others.clear(); // It waits for them.
    for (std::future<void>& result : results)
        result.get();
}

} // namespace cleat::detail
