#include "onnxruntime/runtime/configuration.hpp"

#include "onnxruntime/program/assembly.hpp"

#include <algorithm>

namespace cleat::onnx {
namespace {

/// Some tensors, and behind them buffers by slot.
class Pack final : public ITensorPack {
public:
    explicit Pack(const std::unordered_map<Slot, cl::Buffer>& buffers) : buffers_{buffers} {}

    void add(Slot slot, Tensor tensor) { tensors_.add(slot, tensor); }

    [[nodiscard]] Tensor find(Slot slot) const override {
        const auto buffer = buffers_.find(slot);
        return buffer != buffers_.end() ? Tensor{buffer->second()} : tensors_.find(slot);
    }

private:
    const std::unordered_map<Slot, cl::Buffer>& buffers_;
    TensorPack tensors_;
};

bool changes_with_each_run(const Storage& storage) {
    return storage.origin == Storage::Origin::input && !storage.info.constant;
}

} // namespace

Configuration::Configuration(const Engine& engine, const std::string& name, const Program& program,
                             std::span<const Shared> others)
    : sequence_{assemble(engine.context(), name, program)} {
    for (std::size_t index = 0; index < program.storages.size(); ++index) {
        const Storage& storage = program.storages[index];
        if (storage.origin != Storage::Origin::input)
            break;
        const std::size_t pinned = storage.was_read && changes_with_each_run(storage) ? storage.info.bytes() : 0;
        expected_.push_back({storage.info.shape, {storage.data(), storage.data() + pinned}});
        if (changes_with_each_run(storage) && sequence_.inputs().find(slot_of(index)) != nullptr)
            uploads_.push_back(stage(index, slot_of(index), storage.info));
    }
    for (const Value& output : program.outputs)
        downloads_.push_back(stage(downloads_.size(), slot_of(output.storage), output.info));
    load_weights(engine.runtime(), program, others);
}

Configuration::Staged Configuration::stage(std::size_t index, Slot slot, const TensorInfo& info) {
    constexpr std::size_t alignment = 256;
    const std::size_t offset = staging_size_;
    staging_size_ += (info.bytes() + alignment - 1) / alignment * alignment;
    return {index, slot, info, offset};
}

void Configuration::load_weights(const tools::Runtime& runtime, const Program& program,
                                 std::span<const Shared> others) {
    for (const Shared& other : others)
        if (!prepared_)
            prepared_ = sequence_.adopt(*other->prepared_);
    shares_weights_ = prepared_.has_value();

    const std::vector<Slot>& for_prepare_alone = sequence_.unused_after_prepare();
    for (std::size_t index = 0; index < program.storages.size(); ++index) {
        const Storage& storage = program.storages[index];
        const Slot slot = slot_of(index);
        if (changes_with_each_run(storage) || sequence_.inputs().find(slot) == nullptr ||
            (shares_weights_ && std::ranges::count(for_prepare_alone, slot) > 0))
            continue;
        const auto holder = std::ranges::find_if(others, [&](const Shared& o) { return o->resident_.contains(slot); });
        resident_[slot] = storage.info.constant && holder != others.end()
                              ? (*holder)->resident_.at(slot)
                              : runtime.upload({storage.data(), storage.info.bytes()});
    }
    if (shares_weights_)
        return;

    const cl::CommandQueue queue = runtime.make_queue();
    prepared_ = sequence_.prepare(queue(), Pack{resident_});
    queue.finish();
    for (const Slot slot : for_prepare_alone)
        resident_.erase(slot);
}

bool Configuration::fits(std::span<const HostTensor> inputs) const {
    return std::ranges::equal(expected_, inputs, [](const Expected& expected, const HostTensor& input) {
        return expected.shape == input.info.shape &&
               std::equal(expected.bytes.begin(), expected.bytes.end(), input.data);
    });
}

void Configuration::run(Engine& engine, std::span<const HostTensor> inputs, const OutputMemory& output_memory) const {
    // An arena in several slots is too large for a pool's one buffer. Each run allocates it, and the lease only waits.
    const MemoryRequirements& needs = sequence_.workspace();
    const bool is_pooled = std::ranges::count(needs, MemoryLifetime::Temporary, &MemoryInfo::lifetime) <= 1;
    const std::size_t workspace_size = is_pooled ? total_size(needs, MemoryLifetime::Temporary) : 0;
    engine.run(workspace_size, staging_size_, [&](WorkspacePool::Lease& lease, const Lane& lane) {
        Pack pack{resident_};
        for (const auto& [index, slot, info, offset] : uploads_) {
            pack.add(slot, {lane.staging(), offset});
            if (info.bytes() > 0)
                lane.queue.enqueueWriteBuffer(lane.staging, CL_FALSE, offset, info.bytes(), inputs[index].data);
        }
        for (const Staged& output : downloads_)
            pack.add(output.slot, {lane.staging(), output.offset});

        if (is_pooled)
            lease.run(sequence_, lane.queue(), pack, {.prepared = &*prepared_, .allocate = false});
        else
            sequence_.run(lane.queue(), pack, {.prepared = &*prepared_});

        for (const auto& [index, slot, info, offset] : downloads_)
            if (std::byte* memory = output_memory(index, info.shape); info.bytes() > 0)
                lane.queue.enqueueReadBuffer(lane.staging, CL_FALSE, offset, info.bytes(), memory);
    });
}

} // namespace cleat::onnx
