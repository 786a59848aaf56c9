// Work that may have to wait for the driver's compiler, on several threads.
#pragma once

#include "helpers/device/device.hpp"

#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace cleat::detail {

/// For each index below `count`, the result of `work` or its exception.
template <class Work, class Result = std::invoke_result_t<Work, std::size_t>>
std::vector<std::future<Result>> run_side_by_side(const Device& device, std::size_t count, const Work& work) {
    std::vector<std::packaged_task<Result(std::size_t)>> tasks;
    std::vector<std::future<Result>> results;
    while (tasks.size() < count)
        results.push_back(tasks.emplace_back(std::cref(work)).get_future());
    std::atomic<std::size_t> next = 0;
    // Each thread starts the next, so that few start where there is nothing to compile. Under the default policy, one
    // that cannot be started leaves its share to the others.
    const std::function<void(std::size_t)> take_tasks = [&](std::size_t threads) {
        const std::future<void> others =
            threads > 1 && next + 1 < count ? std::async(take_tasks, threads - 1) : std::future<void>{};
        for (std::size_t task = next++; task < count; task = next++)
            tasks[task](task);
    };
    static const std::size_t cores = std::thread::hardware_concurrency(); // It reads a file.
    // Oclgrind, the simulator, crashes or hangs if two threads compile at once.
    take_tasks(device.kind == Device::Kind::simulator ? 1 : cores);
    return results;
}

} // namespace cleat::detail
