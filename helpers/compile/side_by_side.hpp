// Work that waits for the driver's compiler, on several threads.
#pragma once

#include "helpers/device/device.hpp"

#include <functional>

namespace cleat::detail {

/// Calls `work` with each index below `count`. Once all have ended, throws the error of the first that has failed.
void run_side_by_side(const Device& device, std::size_t count, const std::function<void(std::size_t)>& work);

} // namespace cleat::detail
