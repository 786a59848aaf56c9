#include "onnxruntime/runtime/engine.hpp"

namespace cleat::onnx {

Engine::Engine(std::shared_ptr<const tools::Runtime> runtime, Options options)
    : runtime_{std::move(runtime)}, options_{std::move(options)},
      context_{options_.tuning ? runtime_->context.with_tuning(*options_.tuning) : runtime_->context} {}

void Engine::run(std::size_t workspace_size, std::size_t staging_size,
                 const std::function<void(WorkspacePool::Lease&, const Lane&)>& enqueue) {
    WorkspacePool::Lease lease = pool_for(workspace_size).acquire();
    Lane lane = take_lane();
    if (lane.staging_size < staging_size)
        lane = {lane.queue, runtime_->allocate(staging_size), staging_size};
    try {
        enqueue(lease, lane);
    } catch (...) {
        clFinish(lane.queue()); // Transfers under way still use the caller's memory.
        throw;
    }
    lane.queue.finish();
    const std::lock_guard lock{mutex_};
    idle_lanes_.push_back(std::move(lane));
}

/// A pool that has become too small lives on until its last lease ends.
WorkspacePool Engine::pool_for(std::size_t workspace_size) {
    const std::lock_guard lock{mutex_};
    if (!pool_ || workspace_size_ < workspace_size) {
        pool_ = WorkspacePool{context_, options_.workspaces, workspace_size};
        workspace_size_ = workspace_size;
    }
    return *pool_;
}

Lane Engine::take_lane() {
    const std::lock_guard lock{mutex_};
    if (idle_lanes_.empty())
        return {runtime_->make_queue()};
    Lane lane = std::move(idle_lanes_.back());
    idle_lanes_.pop_back();
    return lane;
}

} // namespace cleat::onnx
