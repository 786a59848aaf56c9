#include "onnxruntime/runtime/weights.hpp"

#include <cleat/planner.hpp>

#include <algorithm>
#include <unordered_set>

namespace cleat::onnx {

namespace {

/// Sends each constant that it is asked for and that is not on the device, and holds it for as long as it lives.
class LazyPack final : public ITensorPack {
public:
    LazyPack(const Engine& engine, const Constants& constants, const ITensorPack& resident)
        : engine_{engine}, constants_{constants}, resident_{resident} {}

    [[nodiscard]] Tensor find(Slot slot) const override {
        const auto constant = constants_.find(slot);
        if (const Tensor tensor = resident_.find(slot); tensor.buffer != nullptr || constant == constants_.end())
            return tensor;
        uploaded_bytes += constant->second.size();
        return {buffers_.emplace_back(buffer_with(constant->second))()};
    }

    mutable std::size_t uploaded_bytes = 0;

private:
    /// Each new shape may read a part of a large table, such as that of the positions. So it is not copied in vain.
    [[nodiscard]] cl::Buffer buffer_with(std::span<const std::byte> bytes) const {
        if (!engine_.shares_memory() || bytes.empty() ||
            reinterpret_cast<std::uintptr_t>(bytes.data()) % TensorInfo{}.alignment != 0)
            return engine_.runtime().upload(bytes);
        return {engine_.runtime().opencl, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, bytes.size(),
                const_cast<std::byte*>(bytes.data())};
    }

    const Engine& engine_;
    const Constants& constants_;
    const ITensorPack& resident_;
    mutable std::vector<cl::Buffer> buffers_;
};

} // namespace

Weights::Weights(Engine& engine, const Assembly& assembly, std::span<const Weights* const> others) {
    engine.run({}, {},
               [&](const RunContext& run_context) { prepared_ = load(engine, run_context.queue, assembly, others); });
}

Tensor Weights::find(Slot slot) const {
    const auto found = resident_.find(slot);
    return found != resident_.end() ? Tensor{found->second.buffer(), found->second.offset} : Tensor{};
}

Prepared Weights::load(const Engine& engine, const cl::CommandQueue& queue, const Assembly& assembly,
                       std::span<const Weights* const> others) {
    const Operator& sequence = assembly.sequence;
    const std::unordered_set<Slot> for_prepare_alone{sequence.unused_after_prepare().begin(),
                                                     sequence.unused_after_prepare().end()};
    std::vector<Slot> missing;
    for (const Operand& input : sequence.inputs()) {
        if (!assembly.constants.contains(input.slot) || for_prepare_alone.contains(input.slot))
            continue;
        const auto holder =
            std::ranges::find_if(others, [&](const Weights* other) { return other->resident_.contains(input.slot); });
        if (holder != others.end())
            resident_.emplace(input.slot, (*holder)->resident_.at(input.slot));
        else
            missing.push_back(input.slot);
    }
    upload(engine.runtime(), queue, assembly.constants, missing);

    std::vector<Prepared> earlier;
    for (const Weights* other : others)
        earlier.push_back(other->prepared());
    const LazyPack pack{engine, assembly.constants, *this};
    Prepared prepared = sequence.prepare(queue(), pack, {.share_with = earlier});
    uploaded_bytes_ += pack.uploaded_bytes;
    return prepared;
}

/// In as few buffers as may be, since a run asks the driver about each.
void Weights::upload(const tools::Runtime& runtime, const cl::CommandQueue& queue, const Constants& constants,
                     std::span<const Slot> slots) {
    std::vector<LiveRange> ranges;
    for (const Slot slot : slots)
        ranges.push_back({.size = std::max<std::size_t>(constants.at(slot).size(), 1), .alignment = 256});
    const MemoryPlan plan = plan_memory(ranges, runtime.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
    std::vector<cl::Buffer> buffers;
    for (const std::size_t size : plan.blobs)
        buffers.push_back(runtime.allocate(size));
    for (std::size_t i = 0; i < slots.size(); ++i) {
        const auto [blob, offset] = plan.placements[i];
        const std::span<const std::byte> bytes = constants.at(slots[i]);
        if (!bytes.empty())
            queue.enqueueWriteBuffer(buffers[blob], CL_TRUE, offset, bytes.size(), bytes.data());
        resident_.emplace(slots[i], Resident{buffers[blob], offset});
        uploaded_bytes_ += bytes.size();
    }
}

} // namespace cleat::onnx
