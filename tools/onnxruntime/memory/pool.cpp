#include "onnxruntime/memory/pool.hpp"

namespace cleat::onnx {

BufferPool::Loan BufferPool::lend(std::size_t size) {
    std::unique_lock lock{mutex_};
    if (idle_.lower_bound(size) == idle_.end()) {
        if (!idle_.empty())
            idle_.erase(std::prev(idle_.end()));
        idle_.emplace(size, runtime_->allocate(size));
    }
    // With its node, so that giving it back allocates nothing.
    const auto node = std::make_shared<Buffers::node_type>(idle_.extract(idle_.lower_bound(size)));
    lock.unlock();
    return {&node->mapped(), [pool = shared_from_this(), node](const cl::Buffer* /*buffer*/) {
                const std::lock_guard returning{pool->mutex_};
                pool->idle_.insert(std::move(*node));
            }};
}

} // namespace cleat::onnx
