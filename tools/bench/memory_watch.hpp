// Counts the device's memory at the OpenCL loader's door, so that it takes nobody's word for it.
#pragma once

#include <cstddef>

namespace cleat::bench {

/// One at a time.
class MemoryWatch {
public:
    MemoryWatch();
    MemoryWatch(const MemoryWatch&) = delete;
    MemoryWatch& operator=(const MemoryWatch&) = delete;
    ~MemoryWatch();

    /// Of the buffers that were made since it began, and that the driver has not yet destroyed.
    [[nodiscard]] std::size_t bytes() const;

private:
    std::size_t before_;
};

} // namespace cleat::bench
