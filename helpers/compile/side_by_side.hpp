// Work that waits for the driver's compiler, on several threads.
#pragma once

#include "helpers/device/device.hpp"

#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace cleat::detail {

/// Starts `work(0)`, `work(1)`, ... in that order. Its destructor waits for them all.
class SideBySide {
public:
    SideBySide(const Device& device, std::size_t count, const std::function<void(std::size_t)>& work);

    /// Throws what that task has thrown.
    void wait_for(std::size_t index) const { results_[index].get(); }
    void wait_for_all() const;

private:
    std::vector<std::packaged_task<void(std::size_t)>> tasks_;
    std::vector<std::shared_future<void>> results_;
    std::atomic<std::size_t> next_ = 0;
    std::vector<std::future<void>> threads_;
};

} // namespace cleat::detail
