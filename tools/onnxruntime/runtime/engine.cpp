#include "onnxruntime/runtime/engine.hpp"

namespace cleat::onnx {

Engine::Engine(std::shared_ptr<const tools::Runtime> runtime, Options options)
    : runtime_{std::move(runtime)}, options_{std::move(options)},
      context_{options_.tuning ? runtime_->context.with_tuning(*options_.tuning) : runtime_->context},
      idle_lanes_(options_.workspaces) {}

void Engine::run(std::span<const std::size_t> sizes, const std::function<void(const Lane&)>& enqueue) {
    Lane lane = take_lane();
    try {
        equip(lane, sizes);
        enqueue(lane);
        lane.queue.finish();
    } catch (...) {
        if (lane.queue() != nullptr)
            clFinish(lane.queue()); // Transfers under way still use the caller's memory.
        give_back({});              // The queue may be broken, and the memory may be what others lack.
        throw;
    }
    give_back(std::move(lane));
}

Lane Engine::take_lane() {
    std::unique_lock lock{mutex_};
    lane_returned_.wait(lock, [&] { return !idle_lanes_.empty(); });
    Lane lane = std::move(idle_lanes_.back());
    idle_lanes_.pop_back();
    return lane;
}

void Engine::equip(Lane& lane, std::span<const std::size_t> sizes) const {
    if (lane.queue() == nullptr)
        lane.queue = runtime_->make_queue();
    lane.sizes.resize(std::max(lane.sizes.size(), sizes.size()));
    lane.buffers.resize(lane.sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i)
        if (lane.sizes[i] < sizes[i]) {
            lane.buffers[i] = cl::Buffer{}; // First, so that the two are never held at once.
            lane.buffers[i] = runtime_->allocate(sizes[i]);
            lane.sizes[i] = sizes[i];
        }
}

void Engine::give_back(Lane lane) noexcept {
    const std::lock_guard lock{mutex_};
    // The list has kept its room.
    idle_lanes_.insert(lane.queue() != nullptr ? idle_lanes_.end() : idle_lanes_.begin(), std::move(lane));
    lane_returned_.notify_one();
}

} // namespace cleat::onnx
