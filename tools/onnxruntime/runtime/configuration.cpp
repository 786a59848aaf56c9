#include "onnxruntime/runtime/configuration.hpp"

#include "common/status.hpp"
#include "onnxruntime/program/assembly.hpp"
#include "onnxruntime/text.hpp"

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
    : sequence_{assemble(engine.context(), name, program)}, checks_{program.checks} {
    for (std::size_t index = 0; index < program.storages.size(); ++index) {
        const Storage& storage = program.storages[index];
        if (storage.origin != Storage::Origin::input)
            break;
        const std::size_t pinned = storage.was_read && changes_with_each_run(storage) ? storage.info.bytes() : 0;
        expected_.push_back({storage.info.shape, {storage.data(), storage.data() + pinned}});
        if (changes_with_each_run(storage) && sequence_.inputs().find(slot_of(index)) != nullptr)
            uploads_.push_back({index, slot_of(index), storage.info});
    }
    for (const Value& output : program.outputs)
        downloads_.push_back({downloads_.size(), slot_of(output.storage), output.info});
    plan_buffers(engine.max_allocation());
    load_weights(engine.runtime(), program, others);
}

void Configuration::plan_buffers(std::size_t max_allocation) {
    std::vector<LiveRange> ranges;
    std::vector<Placement*> places;
    const auto stage = [&](std::size_t size, Placement& place, std::string_view what) {
        constexpr std::size_t alignment = 256;
        if (size > max_allocation)
            refuse("{} is past the device's largest allocation, of {} bytes", what, max_allocation);
        ranges.push_back({std::max<std::size_t>(size, 1), 0, 0, alignment});
        places.push_back(&place);
    };
    for (std::vector<Staged>* tensors : {&uploads_, &downloads_})
        for (Staged& tensor : *tensors)
            stage(tensor.info.bytes(), tensor.place, to_string(tensor.info));
    stage(checks_.size() * sizeof(tools::StatusWords), statuses_, "the list of statuses");

    MemoryPlan plan = plan_memory(ranges, max_allocation);
    for (std::size_t i = 0; i < places.size(); ++i)
        *places[i] = plan.placements[i];
    buffer_sizes_ = std::move(plan.blobs);
    for (const MemoryInfo& need : sequence_.workspace())
        if (need.lifetime == MemoryLifetime::Temporary) {
            buffer_sizes_.push_back(need.size);
            temporaries_.push_back(need.slot);
        }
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
    std::vector statuses(checks_.size(), tools::StatusWords{-1, 0});
    engine.run(buffer_sizes_, [&](const RunContext& run_context) {
        const auto tensor_at = [&](const Placement& place, std::size_t further = 0) {
            return Tensor{run_context.buffers[place.blob](), place.offset + further};
        };
        const auto download = [&](const Placement& place, std::size_t size, void* memory) {
            if (size > 0)
                run_context.queue.enqueueReadBuffer(run_context.buffers[place.blob], CL_FALSE, place.offset, size,
                                                    memory);
        };

        Pack pack{resident_};
        for (const auto& [index, slot, info, place] : uploads_) {
            pack.add(slot, tensor_at(place));
            if (info.bytes() > 0)
                run_context.queue.enqueueWriteBuffer(run_context.buffers[place.blob], CL_FALSE, place.offset,
                                                     info.bytes(), inputs[index].data);
        }
        for (const Staged& output : downloads_)
            pack.add(output.slot, tensor_at(output.place));
        for (std::size_t i = 0; i < checks_.size(); ++i)
            pack.add(slot_of(checks_[i].storage), tensor_at(statuses_, i * sizeof statuses[i]));
        for (std::size_t i = 0; i < temporaries_.size(); ++i)
            pack.add(temporaries_[i], tensor_at({buffer_sizes_.size() - temporaries_.size() + i, 0}));

        sequence_.run(run_context.queue(), pack, {.prepared = &*prepared_, .allocate = false});

        download(statuses_, std::span{statuses}.size_bytes(), statuses.data());
        for (const auto& [index, slot, info, place] : downloads_)
            download(place, info.bytes(), output_memory(index, info.shape));
    });
    for (std::size_t i = 0; i < checks_.size(); ++i)
        if (const std::optional<std::string> fault = tools::fault_in(*checks_[i].status, statuses[i]))
            refuse("{}: {}", checks_[i].blamed_node, *fault);
}

} // namespace cleat::onnx
