// What the subgraphs of one session share: the device, and the memory and queues for concurrent runs.
#pragma once

#include "common/device.hpp"
#include "onnxruntime/runtime/device_memory.hpp"
#include "onnxruntime/runtime/options.hpp"
#include "onnxruntime/runtime/pool.hpp"
#include "onnxruntime/runtime/staging.hpp"

#include <condition_variable>
#include <functional>
#include <mutex>

namespace cleat::onnx {

/// What one run has to itself.
struct RunContext {
    cl::CommandQueue queue;
    /// Each grows to the most that a run has needed.
    std::vector<StagingBuffer> staging;
    std::vector<std::pair<std::size_t, cl::Buffer>> temporaries;
};

/// Thread-safe. It has as many RunContexts as there have been runs at once, up to the option `workspaces`.
class Engine {
public:
    Engine(std::shared_ptr<const tools::Runtime> runtime, Options options, DeviceMemory* memory);

    [[nodiscard]] const tools::Runtime& runtime() const { return *runtime_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] std::size_t max_allocation() const { return options_.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(); }

    /// Whether the device can work on the host's memory where it lies.
    [[nodiscard]] bool shares_memory() const { return shares_memory_; }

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
    RunContext acquire();
    void reserve_buffers(RunContext& run_context, std::span<const std::size_t> staging,
                         std::span<const std::size_t> temporaries) const;
    void release(RunContext run_context) noexcept;

    std::shared_ptr<const tools::Runtime> runtime_;
    Options options_;
    Context context_;
    bool shares_memory_;
    DeviceMemory* memory_;
    cl::CommandQueue transfers_;
    /// For what one stage leaves to the next, and for outputs, which may outlive the engine.
    std::shared_ptr<BufferPool> pool_ = std::make_shared<BufferPool>(runtime_),
                                outputs_ = std::make_shared<BufferPool>(runtime_);

    std::mutex mutex_;
    std::condition_variable released_;
    /// The last is taken first, so the others, which start with no queue and no memory, wait until runs overlap.
    std::vector<RunContext> idle_;
};

} // namespace cleat::onnx
