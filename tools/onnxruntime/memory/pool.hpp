// Buffers for tensors that come and go with each run.
#pragma once

#include "common/device.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace cleat::onnx {

/// Thread-safe. It has no more buffers than have been lent at once.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
public:
    /// The buffer goes back when this ends. It keeps the pool alive.
    using Loan = std::shared_ptr<const cl::Buffer>;

    explicit BufferPool(std::shared_ptr<const tools::Runtime> runtime) : runtime_{std::move(runtime)} {}

    [[nodiscard]] Loan lend(std::size_t size);

private:
    using Buffers = std::multimap<std::size_t, cl::Buffer>;

    std::shared_ptr<const tools::Runtime> runtime_;
    std::mutex mutex_;
    /// By size.
    Buffers idle_;
};

} // namespace cleat::onnx
