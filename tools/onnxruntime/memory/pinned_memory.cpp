#include "onnxruntime/memory/pinned_memory.hpp"

#include <cleat/host.hpp>

namespace cleat::onnx {

PinnedMemory::Block PinnedMemory::new_block(std::size_t size) const try {
    const std::shared_ptr<const tools::Runtime> runtime = runtime_();
    check_not_inherited(runtime->context);
    return {size, runtime, runtime->pinned(runtime->make_queue(), size)};
} catch (const std::exception&) {
    return {size, nullptr, {::operator new(size), [](void* memory) { ::operator delete(memory); }}};
}

void* PinnedMemory::allocate(std::size_t size) noexcept try {
    Block block = new_block(size);
    void* const address = block.memory.get();
    const std::lock_guard lock{mutex_};
    blocks_.emplace(static_cast<const std::byte*>(address), std::move(block));
    return address;
} catch (const std::bad_alloc&) {
    return nullptr;
}

void PinnedMemory::release(void* block) noexcept {
    decltype(blocks_)::node_type released; // Its end waits for the driver, which runs need not.
    const std::lock_guard lock{mutex_};
    const auto found = blocks_.find(static_cast<const std::byte*>(block));
    // After a fork, releasing a buffer may hang.
    if (found != blocks_.end() && (found->second.runtime == nullptr || !is_inherited(found->second.runtime->context)))
        released = blocks_.extract(found);
}

bool PinnedMemory::holds(const tools::Runtime& runtime, std::span<const std::byte> bytes) const {
    const std::lock_guard lock{mutex_};
    const auto next = blocks_.upper_bound(bytes.data());
    if (next == blocks_.begin())
        return false;
    const auto& [address, block] = *std::prev(next);
    return block.runtime.get() == &runtime && bytes.data() + bytes.size() <= address + block.size;
}

} // namespace cleat::onnx
