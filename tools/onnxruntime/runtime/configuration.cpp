#include "onnxruntime/runtime/configuration.hpp"

#include "common/status.hpp"
#include "onnxruntime/runtime/profile.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <utility>

namespace cleat::onnx {

namespace {

/// A run asks for the weights in the order of the sequence's inputs. To go along that list spares it a hundred
/// lookups, each of which would miss the cache.
class RunPack final : public ITensorPack {
public:
    RunPack(const Weights& weights, const TensorPack& others) : weights_{weights}, others_{others} {}

    [[nodiscard]] Tensor find(Slot slot) const override {
        if (!ahead_.empty() && ahead_.front().first == slot)
            return std::exchange(ahead_, ahead_.subspan(1)).front().second;
        const Tensor tensor = others_.find(slot);
        return tensor.buffer != nullptr ? tensor : weights_.find(slot);
    }

private:
    const Weights& weights_;
    const TensorPack& others_;
    mutable std::span<const TensorPack::Entry> ahead_ = weights_.in_order();
};

/// Such an input, as a token or a mask, mostly comes from the host just before the run. All then share one transfer.
constexpr std::size_t most_staged_bytes = 64 << 10;

/// A smaller one is copied sooner than it gets a transfer of its own.
constexpr std::size_t least_pinned_bytes = 32 << 10;

struct alignas(16) StatusMemory {
    tools::StatusWords words{-1, 0};
};

} // namespace

Configuration::Configuration(Engine& engine, const Program& program, const Assembly& assembly,
                             std::span<const Weights* const> others)
    : sequence_{assembly.sequence}, weights_{engine, assembly, others}, checks_{program.checks},
      own_outputs_{program.outputs.size() - program.carried} {
    for (std::size_t index = 0; index < program.storages.size(); ++index) {
        const Storage& storage = program.storages[index];
        if (storage.origin != Storage::Origin::input || storage.info.constant)
            continue;
        const bool is_read = sequence_.inputs().find(slot_of(index)) != nullptr;
        if (storage.is_on_device)
            handed_.push_back({expected_.size(), slot_of(index), storage.info, Access::read});
        else if (storage.is_state ||
                 (is_read && engine.memory() != nullptr && storage.info.bytes() > most_staged_bytes))
            bound_.push_back(
                {expected_.size(), slot_of(index), storage.info, storage.is_state ? Access::update : Access::read});
        else if (is_read)
            staged_.push_back({expected_.size(), slot_of(index), storage.info});
        expected_.push_back({storage.info.shape,
                             storage.is_state,
                             {storage.data(), storage.data() + (storage.was_read ? storage.info.bytes() : 0)}});
    }
    input_count_ = staged_.size();
    if (assembly.streamed) {
        std::iter_swap(staged_.begin(), std::ranges::find(staged_, assembly.streamed->slot, &Staged::slot));
        place(std::span{staged_}.first(1), engine.max_allocation());
        streams_ = true;
    }
    place(std::span{staged_}.subspan(streams_ ? 1 : 0), engine.max_allocation());
    input_buffers_ = staging_sizes_.size();

    for (std::size_t index = 0; index < program.outputs.size(); ++index)
        if (const Value& output = program.outputs[index]; index >= own_outputs_ && output.info.bytes() > most_read_back)
            handed_.push_back({index - own_outputs_, slot_of(output.storage), output.info, Access::write});
        else if (index >= own_outputs_ || engine.memory() == nullptr)
            staged_.push_back({index, slot_of(output.storage), output.info});
        else if (!program.storages[output.storage].is_state)
            bound_.push_back({index, slot_of(output.storage), output.info, Access::write});
    for (std::size_t index = 0; index < checks_.size(); ++index)
        staged_.push_back({index, slot_of(checks_[index].storage), tools::status_info()});
    place(std::span{staged_}.subspan(input_count_), engine.max_allocation());

    for (const MemoryInfo& need : sequence_.workspace())
        if (need.lifetime == MemoryLifetime::Temporary) {
            temporary_sizes_.push_back(need.size);
            temporaries_.push_back(need.slot);
        }
}

void Configuration::place(std::span<Staged> tensors, std::size_t max_allocation) {
    std::vector<LiveRange> ranges;
    for (const Staged& tensor : tensors) {
        if (tensor.info.bytes() > max_allocation)
            refuse("{} is past the device's largest allocation, of {} bytes", to_string(tensor.info), max_allocation);
        ranges.push_back({.size = std::max<std::size_t>(tensor.info.bytes(), 1), .alignment = 256});
    }
    const MemoryPlan plan = plan_memory(ranges, max_allocation);
    for (std::size_t i = 0; i < tensors.size(); ++i)
        tensors[i].place = {staging_sizes_.size() + plan.placements[i].blob, plan.placements[i].offset};
    staging_sizes_.insert(staging_sizes_.end(), plan.blobs.begin(), plan.blobs.end());
}

bool Configuration::fits(const Engine& engine, std::span<const HostTensor> inputs) const {
    return std::ranges::equal(expected_, inputs, [&](const Expected& expected, const HostTensor& input) {
        if (expected.shape != input.info.shape || expected.is_state != input.is_state)
            return false;
        engine.fetch({input.data, expected.bytes.size()});
        return std::equal(expected.bytes.begin(), expected.bytes.end(), input.data);
    });
}

void Configuration::run(Engine& engine, std::span<const HostTensor> inputs, const Host& host,
                        std::span<const HostTensor> carried) const {
    std::vector<StatusMemory> statuses(checks_.size());
    std::vector<std::byte*> memory;
    for (const Staged& tensor : staged_)
        if (memory.size() < input_count_) {
            engine.fetch(inputs[tensor.index].bytes());
            memory.push_back(const_cast<std::byte*>(inputs[tensor.index].data));
        } else if (memory.size() < staged_.size() - checks_.size()) {
            memory.push_back(tensor.index < own_outputs_
                                 ? host.output(tensor.index, tensor.info.shape)
                                 : const_cast<std::byte*>(carried[tensor.index - own_outputs_].data));
        } else {
            memory.push_back(reinterpret_cast<std::byte*>(&statuses[tensor.index]));
        }

    TensorPack pack;
    for (const auto& [index, slot, info, access] : handed_)
        pack.add(slot, (access == Access::write ? carried : inputs)[index].on_device);
    std::vector<DeviceMemory::Lease> leases;
    for (const auto& [index, slot, info, access] : bound_) {
        const std::byte* const data = access == Access::write ? host.output(index, info.shape) : inputs[index].data;
        if (info.bytes() > 0 && data == nullptr)
            throw std::bad_alloc{};
        if (info.bytes() > 0)
            pack.add(slot, {(*leases.emplace_back(engine.lend({data, info.bytes()}, access)))()});
    }

    if (engine.shares_memory() && can_map(memory))
        run_mapped(engine, memory, std::move(pack), host);
    else
        run_staged(engine, memory, std::move(pack), host);
    for (std::size_t i = 0; i < checks_.size(); ++i)
        if (const std::optional<std::string> fault = tools::fault_in(*checks_[i].status, statuses[i].words))
            refuse("{}: {}", checks_[i].blamed_node, *fault);
}

void Configuration::run_staged(Engine& engine, std::span<std::byte* const> memory, TensorPack pack,
                               const Host& host) const {
    engine.run(staging_sizes_, temporary_sizes_, [&](const RunContext& run_context) {
        std::vector<std::vector<Piece>> pieces(staging_sizes_.size());
        for (std::size_t i = 0; i < staged_.size(); ++i) {
            const auto [blob, offset] = staged_[i].place;
            pack.add(staged_[i].slot, {run_context.staging[blob].buffer()(), offset});
            const std::size_t size = staged_[i].info.bytes();
            pieces[blob].push_back(
                {memory[i], offset, size, size >= least_pinned_bytes && engine.is_pinned({memory[i], size})});
        }
        for (std::vector<Piece>& of_blob : pieces)
            std::ranges::sort(of_blob, {}, &Piece::offset);

        for (std::size_t blob = streams_ ? 1 : 0; blob < input_buffers_; ++blob)
            run_context.staging[blob].send(run_context.queue, pieces[blob], host.parallel_for);
        if (streams_)
            enqueue_streaming(engine, run_context, std::move(pack), host, pieces[0][0]);
        else
            enqueue(engine, run_context, std::move(pack), host);
        for (std::size_t blob = input_buffers_; blob < pieces.size(); ++blob)
            run_context.staging[blob].fetch(run_context.queue, pieces[blob], host.parallel_for);
        if (input_buffers_ == pieces.size()) // After a fetch, it would still take microseconds.
            run_context.queue.finish();
    });
}

void Configuration::enqueue_streaming(const Engine& engine, const RunContext& run_context, TensorPack tensors,
                                      const Host& host, const Piece& input) const {
    run_context.staging[0].stream({&input, 1}, host.parallel_for, [&](const StagingBuffer::SendUpTo& send_up_to) {
        bool has_parts = false;
        enqueue(engine, run_context, std::move(tensors), host, [&](std::size_t bytes) {
            has_parts |= bytes < input.size;
            if (!has_parts)
                return send_up_to(run_context.queue, bytes, nullptr);
            run_context.queue.flush();
            std::vector<cl::Event> arrival(1);
            send_up_to(run_context.streaming, bytes, arrival.data());
            run_context.streaming.flush();
            run_context.queue.enqueueBarrierWithWaitList(&arrival);
        });
    });
}

/// A caller may bind any memory, such as an input's for an output.
bool Configuration::can_map(std::span<std::byte* const> memory) const {
    std::vector<std::pair<std::uintptr_t, std::size_t>> extents;
    for (std::size_t i = 0; i < staged_.size(); ++i)
        if (staged_[i].info.bytes() > 0)
            extents.emplace_back(reinterpret_cast<std::uintptr_t>(memory[i]), staged_[i].info.bytes());
    std::ranges::sort(extents);
    return std::ranges::all_of(extents,
                               [](const auto& extent) { return extent.first % TensorInfo{}.alignment == 0; }) &&
           std::ranges::adjacent_find(
               extents, [](const auto& a, const auto& b) { return a.first + a.second > b.first; }) == extents.end();
}

void Configuration::run_mapped(Engine& engine, std::span<std::byte* const> memory, TensorPack pack,
                               const Host& host) const {
    std::vector<cl::Buffer> buffers(staged_.size());
    for (std::size_t i = 0; i < staged_.size(); ++i)
        if (const std::size_t size = staged_[i].info.bytes(); size > 0) {
            const cl_mem_flags access = i < input_count_ ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
            buffers[i] = cl::Buffer{engine.runtime().opencl, access | CL_MEM_USE_HOST_PTR, size, memory[i]};
            pack.add(staged_[i].slot, {buffers[i]()});
        }
    engine.run({}, temporary_sizes_, [&](const RunContext& run_context) {
        const cl::CommandQueue& queue = run_context.queue;
        enqueue(engine, run_context, std::move(pack), host);
        // A driver may work on a copy until it is asked for the host's.
        for (std::size_t i = input_count_; i < staged_.size(); ++i)
            if (const std::size_t size = staged_[i].info.bytes(); size > 0)
                queue.enqueueUnmapMemObject(buffers[i],
                                            queue.enqueueMapBuffer(buffers[i], CL_FALSE, CL_MAP_READ, 0, size));
        queue.finish();
    });
}

void Configuration::enqueue(const Engine& engine, const RunContext& run_context, TensorPack tensors, const Host& host,
                            std::function<void(std::size_t bytes)> before_reading) const {
    for (std::size_t i = 0; i < temporaries_.size(); ++i)
        tensors.add(temporaries_[i], {run_context.temporaries[i].second()});
    Profile profile;
    RunOptions options{
        .prepared = &weights_.prepared(), .allocate = false, .before_reading = std::move(before_reading)};
    if (engine.options().profile)
        options.on_launch = [&](std::size_t launch, cl_event event) { profile.record(launch, event); };
    sequence_.run(run_context.queue(), RunPack{weights_, tensors}, options);
    if (engine.options().profile) {
        run_context.queue.finish();
        host.log(profile.table(sequence_));
    }
}

} // namespace cleat::onnx
