#include "onnxruntime/runtime/weights.hpp"

#include <cleat/planner.hpp>

#include <algorithm>
#include <unordered_set>

namespace cleat::onnx {

namespace {

Tensor find_in(const Residents& residents, Slot slot) {
    const auto found = residents.find(slot);
    return found != residents.end() ? Tensor{found->second.buffer(), found->second.offset} : Tensor{};
}

/// Sends each constant that it is asked for and that is not on the device, and holds it for as long as it lives.
class LazyPack final : public ITensorPack {
public:
    LazyPack(const Engine& engine, const Constants& constants, const Residents& kept, Residents for_prepare)
        : engine_{engine}, constants_{constants}, kept_{kept}, for_prepare_{std::move(for_prepare)} {}

    [[nodiscard]] Tensor find(Slot slot) const override {
        for (const Residents* residents : {&kept_, &for_prepare_})
            if (const Tensor tensor = find_in(*residents, slot); tensor.buffer != nullptr)
                return tensor;
        const auto constant = constants_.find(slot);
        if (constant == constants_.end())
            return {};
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
    const Residents& kept_;
    Residents for_prepare_;
    mutable std::vector<cl::Buffer> buffers_;
};

} // namespace

Weights::Weights(Engine& engine, const Assembly& assembly, std::span<const Weights* const> others) {
    engine.run({}, {}, [&](const RunContext& run_context) {
        prepared_ = load(engine, run_context.queue, assembly, others);
        run_context.queue.finish();
    });
    for (const Operand& input : assembly.sequence.inputs())
        if (const Tensor tensor = find_in(resident_, input.slot); tensor.buffer != nullptr && input.info.bytes() > 0)
            in_order_.emplace_back(input.slot, tensor);
}

Tensor Weights::find(Slot slot) const { return find_in(resident_, slot); }

Prepared Weights::load(const Engine& engine, const cl::CommandQueue& queue, const Assembly& assembly,
                       std::span<const Weights* const> others) {
    const Operator& sequence = assembly.sequence;
    const std::unordered_set<Slot> for_prepare_alone{sequence.unused_after_prepare().begin(),
                                                     sequence.unused_after_prepare().end()};
    std::vector<Slot> missing, to_pack;
    for (const Operand& input : sequence.inputs()) {
        if (!assembly.constants.contains(input.slot))
            continue;
        if (for_prepare_alone.contains(input.slot)) {
            to_pack.push_back(input.slot);
            continue;
        }
        const auto holder =
            std::ranges::find_if(others, [&](const Weights* other) { return other->resident_.contains(input.slot); });
        if (holder != others.end())
            resident_.emplace(input.slot, (*holder)->resident_.at(input.slot));
        else
            missing.push_back(input.slot);
    }
    resident_.merge(upload(engine.runtime(), queue, assembly.constants, missing));
    // The first shape packs all the weights, and a buffer for each would take longer than sending them does.
    Residents for_prepare;
    if (others.empty() && !engine.shares_memory())
        for_prepare = upload(engine.runtime(), queue, assembly.constants, to_pack);

    std::vector<Prepared> earlier;
    for (const Weights* other : others)
        earlier.push_back(other->prepared());
    const LazyPack pack{engine, assembly.constants, resident_, std::move(for_prepare)};
    Prepared prepared = sequence.prepare(queue(), pack, {.share_with = earlier});
    uploaded_bytes_ += pack.uploaded_bytes;
    return prepared;
}

/// In as few buffers as may be, since a run asks the driver about each.
Residents Weights::upload(const tools::Runtime& runtime, const cl::CommandQueue& queue, const Constants& constants,
                          std::span<const Slot> slots) {
    std::vector<LiveRange> ranges;
    for (const Slot slot : slots)
        ranges.push_back({.size = std::max<std::size_t>(constants.at(slot).size(), 1), .alignment = 256});
    const MemoryPlan plan = plan_memory(ranges, runtime.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
    std::vector<cl::Buffer> buffers;
    for (const std::size_t size : plan.blobs)
        buffers.push_back(runtime.allocate(size));
    Residents residents;
    for (std::size_t i = 0; i < slots.size(); ++i) {
        const auto [blob, offset] = plan.placements[i];
        const std::span<const std::byte> bytes = constants.at(slots[i]);
        if (!bytes.empty())
            queue.enqueueWriteBuffer(buffers[blob], CL_FALSE, offset, bytes.size(), bytes.data());
        residents.emplace(slots[i], Resident{buffers[blob], offset});
        uploaded_bytes_ += bytes.size();
    }
    return residents;
}

} // namespace cleat::onnx
