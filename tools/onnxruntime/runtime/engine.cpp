#include "onnxruntime/runtime/engine.hpp"

#include <bit>

namespace cleat::onnx {

namespace {

/// A new buffer takes milliseconds, which shapes that grow little by little should not each pay.
std::size_t with_room_to_grow(std::size_t size) { return size < 8 << 20 ? std::bit_ceil(size) : size; }

} // namespace

Engine::Engine(std::shared_ptr<const tools::Runtime> runtime, Options options, DeviceMemory* memory)
    : runtime_{std::move(runtime)}, options_{std::move(options)},
      context_{options_.tuning ? runtime_->context.with_tuning(*options_.tuning) : runtime_->context},
      shares_memory_{options_.device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE}, memory_{memory},
      transfers_{memory != nullptr ? runtime_->make_queue() : cl::CommandQueue{}}, idle_(options_.workspaces) {}

void Engine::run(std::span<const std::size_t> staging, std::span<const std::size_t> temporaries,
                 const std::function<void(const RunContext&)>& work) {
    RunContext run_context = acquire();
    try {
        reserve_buffers(run_context, staging, temporaries);
        work(run_context);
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

void Engine::reserve_buffers(RunContext& run_context, std::span<const std::size_t> staging,
                             std::span<const std::size_t> temporaries) const {
    if (run_context.queue() == nullptr)
        run_context.queue = runtime_->make_queue(options_.profile ? CL_QUEUE_PROFILING_ENABLE : 0);
    // An old buffer goes first, so that the two are never held at once.
    run_context.staging.resize(std::max(run_context.staging.size(), staging.size()));
    for (std::size_t i = 0; i < staging.size(); ++i)
        if (run_context.staging[i].size() < staging[i]) {
            run_context.staging[i] = {};
            run_context.staging[i] = {*runtime_, run_context.queue, with_room_to_grow(staging[i])};
        }
    run_context.temporaries.resize(std::max(run_context.temporaries.size(), temporaries.size()));
    for (std::size_t i = 0; i < temporaries.size(); ++i)
        if (run_context.temporaries[i].first < temporaries[i]) {
            run_context.temporaries[i] = {};
            const std::size_t size = with_room_to_grow(temporaries[i]);
            run_context.temporaries[i] = {size, runtime_->allocate(size)};
        }
}

void Engine::release(RunContext run_context) noexcept {
    const std::lock_guard lock{mutex_};
    // The list has kept its room.
    idle_.insert(run_context.queue() != nullptr ? idle_.end() : idle_.begin(), std::move(run_context));
    released_.notify_one();
}

} // namespace cleat::onnx
