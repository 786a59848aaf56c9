// Moving a run's tensors between the host's memory and a device's own.
#pragma once

#include "common/device.hpp"

#include <functional>
#include <memory>

namespace cleat::onnx {

/// Calls `work` for each index below `count`, on the host's threads, and waits. It must not throw.
using ParallelFor = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

/// A tensor in host memory, and its place in a buffer.
struct Piece {
    std::byte* host;
    std::size_t offset, size;
    bool is_pinned;
};

/// A device's buffer with a mirror in pinned memory, which a driver transfers several times as fast as pageable memory.
/// A large transfer goes in chunks, so that threads copy some to or from the mirror while others are on the bus. The
/// pieces are in the order of their offsets.
class StagingBuffer {
public:
    /// Enqueues the transfers up to an offset in the buffer. The last gives its event, if that is asked for.
    using SendUpTo = std::function<void(const cl::CommandQueue& queue, std::size_t end, cl::Event* event)>;

    StagingBuffer() = default;
    StagingBuffer(const tools::Runtime& runtime, const cl::CommandQueue& queue, std::size_t size);

    [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// The pieces are read until the queue has finished.
    void send(const cl::CommandQueue& queue, std::span<const Piece> pieces, const ParallelFor& parallel_for) const;
    /// The same, as far as `meanwhile` asks, which runs on this thread while the others copy.
    void stream(std::span<const Piece> pieces, const ParallelFor& parallel_for,
                const std::function<void(const SendUpTo&)>& meanwhile) const;
    /// Waits for the queue's work, and for the pieces.
    void fetch(const cl::CommandQueue& queue, std::span<const Piece> pieces, const ParallelFor& parallel_for) const;

private:
    cl::Buffer buffer_;
    std::size_t size_ = 0;
    /// Null for a buffer too large to be worth pinning.
    std::shared_ptr<std::byte> mirror_;
};

} // namespace cleat::onnx
