// Work that may have to wait for the driver's compiler, on as many threads as do wait.
#pragma once

#include "helpers/device/device.hpp"

#include <functional>
#include <future>
#include <vector>

namespace cleat::detail {

/// If this thread is taking such tasks, another starts on those that are left. Threads start no sooner, since they
/// cost more than they save where there is nothing to compile.
void before_waiting_for_compiler();

/// Calls `task`, which must not throw, with each index below `count`.
void for_each_side_by_side(const Device& device, std::size_t count, const std::function<void(std::size_t)>& task);

/// For each index below `count`, the result of `work` or its exception.
template <class Work, class Result = std::invoke_result_t<Work, std::size_t>>
std::vector<std::future<Result>> run_side_by_side(const Device& device, std::size_t count, const Work& work) {
    std::vector<std::packaged_task<Result(std::size_t)>> tasks;
    std::vector<std::future<Result>> results;
    while (tasks.size() < count)
        results.push_back(tasks.emplace_back(std::cref(work)).get_future());
    for_each_side_by_side(device, count, [&](std::size_t index) { tasks[index](index); });
    return results;
}

} // namespace cleat::detail
