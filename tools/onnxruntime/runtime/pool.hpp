// Buffers for the tensors that one stage leaves to the next.
#pragma once

#include "common/device.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace cleat::onnx {

/// Thread-safe. It has no more buffers than have been lent at once.
class BufferPool {
public:
    /// The buffer goes back when this ends.
    using Loan = std::shared_ptr<const cl::Buffer>;

    explicit BufferPool(const tools::Runtime& runtime) : runtime_{runtime} {}

    [[nodiscard]] Loan lend(std::size_t size);

private:
    using Buffers = std::multimap<std::size_t, cl::Buffer>;

    const tools::Runtime& runtime_;
    std::mutex mutex_;
    /// By size.
    Buffers idle_;
};

} // namespace cleat::onnx
