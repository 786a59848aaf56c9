#include "onnxruntime/memory/run_context.hpp"

#include <algorithm>
#include <bit>

namespace cleat::onnx {

namespace {

/// A new buffer takes milliseconds, which shapes that grow little by little should not each pay.
std::size_t with_room_to_grow(std::size_t size) { return size < 8 << 20 ? std::bit_ceil(size) : size; }

} // namespace

void RunContext::reserve(const tools::Runtime& runtime, std::span<const std::size_t> staging_sizes,
                         std::span<const std::size_t> temporary_sizes) {
    // An old buffer goes first, so that the two are never held at once.
    staging.resize(std::max(staging.size(), staging_sizes.size()));
    for (std::size_t i = 0; i < staging_sizes.size(); ++i)
        if (staging[i].size() < staging_sizes[i]) {
            staging[i] = {};
            staging[i] = {runtime, queue, with_room_to_grow(staging_sizes[i])};
        }
    temporaries.resize(std::max(temporaries.size(), temporary_sizes.size()));
    for (std::size_t i = 0; i < temporary_sizes.size(); ++i)
        if (temporaries[i].first < temporary_sizes[i]) {
            temporaries[i] = {};
            const std::size_t size = with_room_to_grow(temporary_sizes[i]);
            temporaries[i] = {size, runtime.allocate(size)};
        }
}

RunContext IdleContexts::take() {
    const std::lock_guard lock{mutex_};
    if (idle_.empty())
        return {};
    RunContext run_context = std::move(idle_.back());
    idle_.pop_back();
    return run_context;
}

void IdleContexts::give_back(RunContext run_context) {
    const std::lock_guard lock{mutex_};
    idle_.push_back(std::move(run_context));
}

void IdleContexts::clear() {
    std::vector<RunContext> dropped; // Their ends wait for the driver, which runs need not.
    const std::lock_guard lock{mutex_};
    dropped.swap(idle_);
}

} // namespace cleat::onnx
