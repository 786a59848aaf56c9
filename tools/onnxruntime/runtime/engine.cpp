#include "onnxruntime/runtime/engine.hpp"

namespace cleat::onnx {

Engine::Engine(std::shared_ptr<const tools::Runtime> runtime, Options options)
    : runtime_{std::move(runtime)}, options_{std::move(options)},
      context_{options_.tuning ? runtime_->context.with_tuning(*options_.tuning) : runtime_->context},
      idle_(options_.workspaces) {}

void Engine::run(std::span<const std::size_t> sizes, const std::function<void(const RunContext&)>& enqueue) {
    RunContext run_context = acquire();
    try {
        reserve_buffers(run_context, sizes);
        enqueue(run_context);
        run_context.queue.finish();
    } catch (...) {
        if (run_context.queue() != nullptr)
            clFinish(run_context.queue()); // Transfers under way still use the caller's memory.
        release({});                       // The queue may be broken, and the memory may be what others lack.
        throw;
    }
    release(std::move(run_context));
}

RunContext Engine::acquire() {
    std::unique_lock lock{mutex_};
    released_.wait(lock, [&] { return !idle_.empty(); });
    RunContext run_context = std::move(idle_.back());
    idle_.pop_back();
    return run_context;
}

void Engine::reserve_buffers(RunContext& run_context, std::span<const std::size_t> sizes) const {
    if (run_context.queue() == nullptr)
        run_context.queue = runtime_->make_queue();
    run_context.sizes.resize(std::max(run_context.sizes.size(), sizes.size()));
    run_context.buffers.resize(run_context.sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i)
        if (run_context.sizes[i] < sizes[i]) {
            run_context.buffers[i] = cl::Buffer{}; // First, so that the two are never held at once.
            run_context.buffers[i] = runtime_->allocate(sizes[i]);
            run_context.sizes[i] = sizes[i];
        }
}

void Engine::release(RunContext run_context) noexcept {
    const std::lock_guard lock{mutex_};
    // The list has kept its room.
    idle_.insert(run_context.queue() != nullptr ? idle_.end() : idle_.begin(), std::move(run_context));
    released_.notify_one();
}

} // namespace cleat::onnx
