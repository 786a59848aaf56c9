#include "onnxruntime/runtime/engine.hpp"

#include <utility>

namespace cleat::onnx {

namespace {

/// OpenCL leaves two queues' use of one buffer undefined, so only a driver that reports such overlap is trusted.
bool has_copy_engine(const cl::Device& device) {
    return device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") != std::string::npos &&
           device.getInfo<CL_DEVICE_GPU_OVERLAP_NV>() == CL_TRUE;
}

} // namespace

Engine::Engine(std::shared_ptr<const SharedRuntime> runtime, Options options, DeviceMemory* memory,
               const PinnedMemory& pinned)
    : runtime_{std::move(runtime)}, options_{std::move(options)},
      context_{options_.tuning ? runtime_->context.with_tuning(*options_.tuning) : runtime_->context},
      shares_memory_{options_.device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE},
      overlaps_transfers_{!shares_memory_ && has_copy_engine(options_.device)}, memory_{memory}, pinned_{pinned},
      transfers_{memory != nullptr ? runtime_->make_queue() : cl::CommandQueue{}}, idle_{options_.profile
                                                                                             ? runtime_->profiling
                                                                                             : runtime_->plain} {}

void Engine::run(std::span<const std::size_t> staging, std::span<const std::size_t> temporaries,
                 const std::function<void(const RunContext&)>& work) {
    wait_for_turn();
    RunContext run_context;
    try {
        run_context = idle_.take();
        if (run_context.queue() == nullptr) {
            run_context.queue = runtime_->make_queue(options_.profile ? CL_QUEUE_PROFILING_ENABLE : 0);
            run_context.streaming = overlaps_transfers_ ? runtime_->make_queue() : cl::CommandQueue{};
        }
        run_context.reserve(*runtime_, staging, temporaries);
        work(run_context);
        idle_.give_back(std::exchange(run_context, {}));
    } catch (...) {
        // It is not given back: its queue may be broken, and its memory may be what others lack.
        for (cl_command_queue queue : {run_context.streaming(), run_context.queue()})
            if (queue != nullptr)
                clFinish(queue); // Transfers under way still use the caller's memory.
        end_turn();
        throw;
    }
    end_turn();
}

void Engine::wait_for_turn() {
    std::unique_lock lock{mutex_};
    turn_ended_.wait(lock, [&] { return running_ < options_.workspaces; });
    ++running_;
}

void Engine::end_turn() {
    const std::lock_guard lock{mutex_};
    --running_;
    turn_ended_.notify_one();
}

} // namespace cleat::onnx
