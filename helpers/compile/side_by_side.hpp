// Work that waits for the driver's compiler, on several threads.
#pragma once

#include "helpers/device/device.hpp"

#include <functional>
#include <future>
#include <vector>

namespace cleat::detail {

/// Calls `work` with each index below `count`. Returns how each call has ended.
std::vector<std::future<void>> run_side_by_side(const Device& device, std::size_t count,
                                                const std::function<void(std::size_t)>& work);

} // namespace cleat::detail
