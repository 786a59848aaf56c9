// The tensors that ONNX Runtime keeps on the device between runs.
#pragma once

#include "onnxruntime/memory/pool.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <ranges>

namespace cleat::onnx {

enum class Access { read, write, update };

/// ONNX Runtime adds offsets to the addresses that it gets, and asks for them before a session has picked a device. So
/// they are of host memory, and a tensor moves into a buffer when a run first needs it there. Thread-safe.
class DeviceMemory {
public:
    using Bytes = std::span<const std::byte>;
    /// While one is held, no other tensor is given its buffer to write.
    using Lease = std::shared_ptr<const cl::Buffer>;

    /// Null if there is no memory.
    [[nodiscard]] void* allocate(std::size_t size) noexcept;
    void release(void* block) noexcept;

    /// Brings the bytes at a tensor's address up to date.
    void fetch(Bytes tensor);
    /// Whoever calls this then writes all the bytes at that address.
    void discard(Bytes tensor);
    void read(Bytes tensor, std::byte* to);
    void write(const std::byte* from, Bytes tensor);

    /// A buffer that starts with the tensor, which must have elements. A small one to write comes from `outputs`.
    [[nodiscard]] Lease lend(const std::shared_ptr<const tools::Runtime>& runtime, const cl::CommandQueue& queue,
                             BufferPool& outputs, Bytes tensor, Access access);

private:
    struct Resident {
        std::size_t size;
        std::shared_ptr<const tools::Runtime> runtime;
        cl::CommandQueue queue;
        Lease buffer;
        /// The host's bytes are out of date.
        bool is_dirty = false;
    };
    using Residents = std::map<const std::byte*, Resident>;

    /// The one that starts with all of the tensor, if any.
    Resident* holder_of(Bytes tensor);
    std::ranges::subrange<Residents::iterator> overlapping(Bytes tensor);
    static void write_back(Residents::value_type& entry);
    /// Drops the buffers that overlap it. If it is to be overwritten, what lies within it is not saved.
    void evict(Bytes tensor, bool is_overwritten);

    std::mutex mutex_;
    std::map<void*, std::size_t> blocks_;
    /// They do not overlap.
    Residents residents_;
};

} // namespace cleat::onnx
