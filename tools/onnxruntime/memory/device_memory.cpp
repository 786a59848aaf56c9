#include "onnxruntime/memory/device_memory.hpp"

#include <cleat/host.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

constexpr std::align_val_t block_alignment{256};
/// ONNX Runtime makes an output anew for each run, unless it is bound on the device. A larger one is not kept for that.
constexpr std::size_t most_pooled_bytes = 4 << 20;

std::byte* writable(const std::byte* address) { return const_cast<std::byte*>(address); }

} // namespace

void* DeviceMemory::allocate(std::size_t size) noexcept try {
    void* const block = ::operator new(size, block_alignment); // Pages cost nothing until they are touched.
    const std::lock_guard lock{mutex_};
    blocks_.emplace(block, size);
    return block;
} catch (const std::bad_alloc&) {
    return nullptr;
}

void DeviceMemory::release(void* block) noexcept {
    const std::lock_guard lock{mutex_};
    const auto found = blocks_.find(block);
    if (found == blocks_.end())
        return;
    const auto inside = overlapping({static_cast<const std::byte*>(block), found->second});
    // After a fork, releasing a buffer may hang.
    if (std::ranges::any_of(inside, [](const auto& entry) { return is_inherited(entry.second.runtime->context); }))
        return;
    residents_.erase(inside.begin(), inside.end());
    blocks_.erase(found);
    ::operator delete(block, block_alignment);
}

void DeviceMemory::fetch(Bytes tensor) {
    const std::lock_guard lock{mutex_};
    std::ranges::for_each(overlapping(tensor), write_back);
}

void DeviceMemory::discard(Bytes tensor) {
    const std::lock_guard lock{mutex_};
    evict(tensor, true);
}

void DeviceMemory::read(Bytes tensor, std::byte* to) {
    const std::lock_guard lock{mutex_};
    if (const Resident* holder = holder_of(tensor); holder != nullptr && holder->is_dirty) {
        check_not_inherited(holder->runtime->context);
        holder->queue.enqueueReadBuffer(*holder->buffer, CL_TRUE, 0, tensor.size(), to);
        return;
    }
    std::ranges::for_each(overlapping(tensor), write_back);
    std::ranges::copy(tensor, to);
}

void DeviceMemory::write(const std::byte* from, Bytes tensor) {
    const std::lock_guard lock{mutex_};
    if (Resident* holder = holder_of(tensor)) {
        check_not_inherited(holder->runtime->context);
        holder->queue.enqueueWriteBuffer(*holder->buffer, CL_TRUE, 0, tensor.size(), from);
        holder->is_dirty = true;
        return;
    }
    evict(tensor, true);
    std::copy_n(from, tensor.size(), writable(tensor.data()));
}

DeviceMemory::Lease DeviceMemory::lend(const std::shared_ptr<const tools::Runtime>& runtime,
                                       const cl::CommandQueue& queue, BufferPool& outputs, Bytes tensor,
                                       Access access) {
    const std::lock_guard lock{mutex_};
    Resident* holder = holder_of(tensor);
    if (holder == nullptr || holder->runtime != runtime ||
        (access == Access::write && holder->buffer.use_count() > 1)) {
        evict(tensor, access == Access::write);
        Lease buffer = access != Access::write ? std::make_shared<const cl::Buffer>(runtime->upload(tensor))
                       : tensor.size() <= most_pooled_bytes
                           ? outputs.lend(tensor.size())
                           : std::make_shared<const cl::Buffer>(runtime->allocate(tensor.size()));
        holder = &(residents_[tensor.data()] = {tensor.size(), runtime, queue, std::move(buffer)});
    }
    holder->is_dirty |= access != Access::read;
    return holder->buffer;
}

DeviceMemory::Resident* DeviceMemory::holder_of(Bytes tensor) {
    const auto found = residents_.find(tensor.data());
    return !tensor.empty() && found != residents_.end() && found->second.size >= tensor.size() ? &found->second
                                                                                               : nullptr;
}

std::ranges::subrange<DeviceMemory::Residents::iterator> DeviceMemory::overlapping(Bytes tensor) {
    auto first = residents_.lower_bound(tensor.data());
    if (tensor.empty())
        return {first, first};
    if (first != residents_.begin() && std::prev(first)->first + std::prev(first)->second.size > tensor.data())
        --first;
    return {first, residents_.lower_bound(tensor.data() + tensor.size())};
}

void DeviceMemory::write_back(Residents::value_type& entry) {
    auto& [address, resident] = entry;
    check_not_inherited(resident.runtime->context);
    if (resident.is_dirty)
        resident.queue.enqueueReadBuffer(*resident.buffer, CL_TRUE, 0, resident.size, writable(address));
    resident.is_dirty = false;
}

void DeviceMemory::evict(Bytes tensor, bool is_overwritten) {
    const auto entries = overlapping(tensor);
    for (auto& entry : entries) {
        entry.second.is_dirty &= !is_overwritten || entry.first < tensor.data() ||
                                 entry.first + entry.second.size > tensor.data() + tensor.size();
        write_back(entry);
    }
    residents_.erase(entries.begin(), entries.end());
}

} // namespace cleat::onnx
