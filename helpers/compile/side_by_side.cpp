#include "helpers/compile/side_by_side.hpp"

#include <algorithm>
#include <thread>

namespace cleat::detail {

SideBySide::SideBySide(const Device& device, std::size_t count, const std::function<void(std::size_t)>& work) {
    while (tasks_.size() < count)
        results_.push_back(tasks_.emplace_back(work).get_future());
    const auto take_tasks = [this] {
        for (std::size_t index = next_++; index < tasks_.size(); index = next_++)
            tasks_[index](index);
    };
    static const std::size_t cores = std::thread::hardware_concurrency(); // It reads a file.
    // With more threads than contexts, chance would decide the order. One more loads what those have built.
    const std::size_t useful = device.spare_contexts > 0 ? std::min(cores, device.spare_contexts + 2) : cores;
    // Oclgrind, the simulator, crashes or hangs if two threads compile at once.
    while (count > 1 && device.kind != Device::Kind::simulator && threads_.size() < std::min(useful, count))
        threads_.push_back(std::async(take_tasks));
    // Under the default policy, a thread that cannot be started is deferred.
    if (threads_.empty() || threads_.front().wait_for(std::chrono::seconds{0}) == std::future_status::deferred)
        take_tasks();
}

void SideBySide::wait_for_all() const {
    for (const std::shared_future<void>& result : results_)
        result.get();
}

} // namespace cleat::detail
