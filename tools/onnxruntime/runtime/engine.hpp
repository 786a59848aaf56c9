// What the subgraphs of one session share: the device, and the memory and queues for concurrent runs.
#pragma once

#include "common/device.hpp"
#include "onnxruntime/runtime/options.hpp"

#include <cleat/workspace_pool.hpp>

#include <functional>
#include <mutex>

namespace cleat::onnx {

/// What one run has to itself.
struct Lane {
    cl::CommandQueue queue;
    /// For the inputs and the outputs.
    cl::Buffer staging{};
    std::size_t staging_size = 0;
};

/// Thread-safe.
class Engine {
public:
    Engine(std::shared_ptr<const tools::Runtime> runtime, Options options);

    [[nodiscard]] const tools::Runtime& runtime() const { return *runtime_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] const Options& options() const { return options_; }

    /// Waits for a workspace and a lane of at least these sizes, lends them to `enqueue`, and waits for its work.
    void run(std::size_t workspace_size, std::size_t staging_size,
             const std::function<void(WorkspacePool::Lease&, const Lane&)>& enqueue);

private:
    WorkspacePool pool_for(std::size_t workspace_size);
    Lane take_lane();

    std::shared_ptr<const tools::Runtime> runtime_;
    Options options_;
    Context context_;

    std::mutex mutex_;
    std::optional<WorkspacePool> pool_;
    std::size_t workspace_size_ = 0;
    std::vector<Lane> idle_lanes_;
};

} // namespace cleat::onnx
