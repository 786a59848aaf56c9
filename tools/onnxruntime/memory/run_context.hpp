// The queues and the memory of one run. Sessions that run in turn share them, which also keeps them in the caches.
#pragma once

#include "common/device.hpp"
#include "onnxruntime/memory/staging.hpp"

#include <mutex>

namespace cleat::onnx {

/// What one run has to itself. A new one has no queue and no memory.
struct RunContext {
    cl::CommandQueue queue;
    /// For an input that is sent while the work has started. Null unless the device can do both at once.
    cl::CommandQueue streaming;
    /// Each grows to the most that a run has needed.
    std::vector<StagingBuffer> staging;
    std::vector<std::pair<std::size_t, cl::Buffer>> temporaries;

    /// Gives it buffers of at least these sizes.
    void reserve(const tools::Runtime& runtime, std::span<const std::size_t> staging_sizes,
                 std::span<const std::size_t> temporary_sizes);
};

/// Those that no run has now. Thread-safe.
class IdleContexts {
public:
    /// The latest to be given back, or else a new one.
    [[nodiscard]] RunContext take();
    void give_back(RunContext run_context);
    void clear();

private:
    std::mutex mutex_;
    std::vector<RunContext> idle_;
};

/// What the sessions on one device share.
struct SharedRuntime : tools::Runtime {
    using Runtime::Runtime;

    /// Those with queues that time their launches are apart.
    mutable IdleContexts plain, profiling;
};

} // namespace cleat::onnx
