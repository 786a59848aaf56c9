// What the subgraphs of one session share: the device, and the turns of concurrent runs.
#pragma once

#include "common/device.hpp"
#include "onnxruntime/memory/device_memory.hpp"
#include "onnxruntime/memory/pinned_memory.hpp"
#include "onnxruntime/memory/pool.hpp"
#include "onnxruntime/memory/run_context.hpp"
#include "onnxruntime/runtime/options.hpp"

#include <condition_variable>
#include <functional>
#include <mutex>

namespace cleat::onnx {

/// Thread-safe. It lets as many runs have a RunContext at once as the option `workspaces` says.
class Engine {
public:
    Engine(std::shared_ptr<const SharedRuntime> runtime, Options options, DeviceMemory* memory,
           const PinnedMemory& pinned);
    /// The other sessions may need less memory than this one has made them hold.
    ~Engine() { idle_.clear(); }

    [[nodiscard]] const tools::Runtime& runtime() const { return *runtime_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] std::size_t max_allocation() const { return options_.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(); }

    /// Whether the device can work on the host's memory where it lies.
    [[nodiscard]] bool shares_memory() const { return shares_memory_; }

    /// Whether its kernels may read one part of a buffer while another queue writes the next.
    [[nodiscard]] bool overlaps_transfers() const { return overlaps_transfers_; }
    [[nodiscard]] bool is_pinned(std::span<const std::byte> bytes) const { return pinned_.holds(*runtime_, bytes); }

    /// Where the inputs and outputs are. Null for the host's memory.
    [[nodiscard]] DeviceMemory* memory() const { return memory_; }
    [[nodiscard]] DeviceMemory::Lease lend(DeviceMemory::Bytes tensor, Access access) const {
        return memory_->lend(runtime_, transfers_, *outputs_, tensor, access);
    }
    /// Has the host's bytes of an input up to date.
    void fetch(DeviceMemory::Bytes tensor) const {
        if (memory_ != nullptr)
            memory_->fetch(tensor);
    }

    [[nodiscard]] BufferPool& pool() { return *pool_; }

    /// Waits for a RunContext, gives it buffers of at least these sizes, and lends it to `work`, which waits for all
    /// that it enqueues.
    void run(std::span<const std::size_t> staging, std::span<const std::size_t> temporaries,
             const std::function<void(const RunContext&)>& work);

private:
    void wait_for_turn();
    void end_turn();

    std::shared_ptr<const SharedRuntime> runtime_;
    Options options_;
    Context context_;
    bool shares_memory_, overlaps_transfers_;
    DeviceMemory* memory_;
    const PinnedMemory& pinned_;
    cl::CommandQueue transfers_;
    /// For what one stage leaves to the next, and for outputs, which may outlive the engine.
    std::shared_ptr<BufferPool> pool_ = std::make_shared<BufferPool>(runtime_),
                                outputs_ = std::make_shared<BufferPool>(runtime_);

    IdleContexts& idle_;
    std::mutex mutex_;
    std::condition_variable turn_ended_;
    std::size_t running_ = 0;
};

} // namespace cleat::onnx
