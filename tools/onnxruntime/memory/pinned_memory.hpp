// Host memory that users ask for, and that a device transfers where it lies.
#pragma once

#include "common/device.hpp"

#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace cleat::onnx {

/// Thread-safe.
class PinnedMemory {
public:
    /// Gives the runtime that a new block is for.
    using RuntimeSource = std::function<std::shared_ptr<const tools::Runtime>()>;

    explicit PinnedMemory(RuntimeSource runtime) : runtime_{std::move(runtime)} {}

    /// ONNX Runtime takes no error from here. So this is pageable memory if it cannot be pinned, and null if there is
    /// none of that.
    [[nodiscard]] void* allocate(std::size_t size) noexcept;
    void release(void* block) noexcept;

    /// Whether they lie in a block that is pinned for this runtime.
    [[nodiscard]] bool holds(const tools::Runtime& runtime, std::span<const std::byte> bytes) const;

private:
    struct Block {
        std::size_t size;
        /// Null if it is pageable.
        std::shared_ptr<const tools::Runtime> runtime;
        std::shared_ptr<void> memory;
    };

    [[nodiscard]] Block new_block(std::size_t size) const;

    RuntimeSource runtime_;
    mutable std::mutex mutex_;
    std::map<const std::byte*, Block> blocks_;
};

} // namespace cleat::onnx
