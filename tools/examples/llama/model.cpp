#include "examples/llama/model.hpp"

#include "common/errors.hpp"

#include <cleat/llm/quantize_blockwise.hpp>
#include <cleat/planner.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace llama {

using namespace cleat;

namespace {

/// The padding of a prompt's last chunk needs room too.
Config with_room_for_padding(Config config, std::int64_t chunk) {
    config.capacity += chunk - 1;
    return config;
}

template <class Value>
cl::Buffer uploaded(const tools::Runtime& runtime, const std::vector<Value>& values) {
    return runtime.upload(std::as_bytes(std::span{values}));
}

cl::Buffer angle_table(const tools::Runtime& runtime, const Config& config, double (*function)(double)) {
    std::vector<float> table;
    for (std::int64_t position = 0; position < config.capacity; ++position)
        for (const double frequency : config.frequencies)
            table.push_back(static_cast<float>(function(static_cast<double>(position) * frequency)));
    return uploaded(runtime, table);
}

/// The codes and the scales.
std::array<cl::Buffer, 2> quantized(const tools::Runtime& runtime, const cl::CommandQueue& queue,
                                    const cl::Buffer& values, const Dims& shape, std::int64_t bits) {
    Operands operands{{Slot::src, {shape, float_type}}};
    const Operands outputs = QuantizeBlockwise::infer(operands, {.bits = bits});
    TensorPack pack{{Slot::src, {values()}}};
    const auto output = [&](Slot slot) {
        cl::Buffer buffer = runtime.allocate(outputs.at(slot).bytes());
        operands.add(slot, outputs.at(slot));
        pack.add(slot, {buffer()});
        return buffer;
    };
    std::array results{output(Slot::dst), output(QuantizeBlockwise::scales)};
    QuantizeBlockwise::configure(runtime.context, operands, {.bits = bits}).run(queue(), pack);
    queue.finish(); // Or the values of many would be held at once.
    return results;
}

std::shared_ptr<std::int64_t> pinned_integers(const tools::Runtime& runtime, const cl::CommandQueue& queue,
                                              std::int64_t count) {
    return std::static_pointer_cast<std::int64_t>(runtime.pinned(queue, count * sizeof(std::int64_t)));
}

TensorPack pack_of(const std::unordered_map<Slot, cl::Buffer>& buffers) {
    TensorPack pack;
    for (const auto& [slot, buffer] : buffers)
        pack.add(slot, {buffer()});
    return pack;
}

} // namespace

Model::Model(const tools::Runtime& on, const Config& config, std::int64_t tokens, const Loader& load)
    : Model{on, config, tokens, load, configure_network(on.context, with_room_for_padding(config, tokens), 1)} {}

Model::Model(const tools::Runtime& on, const Config& config, std::int64_t tokens, const Loader& load,
             const Network& network)
    : runtime{on}, capacity{config.capacity}, chunk{tokens},
      prefill{configure_network(on.context, with_room_for_padding(config, chunk), chunk).op}, decode{network.op} {
    const cl::CommandQueue queue = runtime.make_queue();
    weights[Network::cos] =
        angle_table(runtime, with_room_for_padding(config, chunk), [](double angle) { return std::cos(angle); });
    weights[Network::sin] =
        angle_table(runtime, with_room_for_padding(config, chunk), [](double angle) { return std::sin(angle); });
    for (std::size_t index = 0; index < network.weights.size(); ++index) {
        const Weight& weight = network.weights[index];
        const cl::Buffer values = weights[weight.slots[0]] = load(weight, index, network.weights.size());
        if (weight.slots.size() == 2)
            std::tie(weights[weight.slots[0]], weights[weight.slots[1]]) =
                std::tuple_cat(quantized(runtime, queue, values, weight.shape, config.bits));
    }

    const TensorPack pack = pack_of(weights);
    const std::array first{decode.op.prepare(queue(), pack)};
    decode.prepared = first[0];
    prefill.prepared = prefill.op.prepare(queue(), pack, {.share_with = first});
    queue.finish();
    for (const Slot slot : decode.op.unused_after_prepare())
        if (std::ranges::count(prefill.op.unused_after_prepare(), slot) > 0)
            weights.erase(slot);
}

Conversation::Conversation(const Model& model, std::int64_t seed)
    : model_{model}, queue_{model.runtime.make_queue()}, prompt_{model.runtime.allocate(model.chunk *
                                                                                        sizeof(std::int64_t))},
      last_{model.runtime.allocate(sizeof(std::int32_t))}, logits_{model.runtime.allocate(
                                                               model.decode.op.outputs().at(Network::logits).bytes())},
      padded_{pinned_integers(model.runtime, queue_, model.chunk)}, drawn_{pinned_integers(model.runtime, queue_, 1)} {
    const tools::Runtime& runtime = model.runtime;
    TensorPack shared = pack_of(model.weights);
    shared.add(Network::logits, {logits_()})
        .add(Network::seed, {buffers_.emplace_back(uploaded(runtime, std::vector{seed}))()});

    // The caches live throughout, and the two stages' scratch takes turns. Few buffers make a run cheaper.
    std::vector<Slot> slots = model.decode.op.states();
    std::vector<LiveRange> ranges;
    for (const Slot cache : slots)
        ranges.push_back({.size = model.decode.op.outputs().at(cache).bytes(), .alignment = 256});
    for (const Operator* op : {&model.prefill.op, &model.decode.op})
        for (const MemoryInfo& need : op->workspace())
            if (need.lifetime == MemoryLifetime::Temporary) {
                const std::size_t index = std::ranges::find(slots, need.slot) - slots.begin();
                if (index == slots.size()) {
                    slots.push_back(need.slot);
                    ranges.push_back({.size = 0, .alignment = 256});
                }
                ranges[index].size = std::max(ranges[index].size, need.size);
            }
    const MemoryPlan plan = plan_memory(ranges, runtime.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
    const std::size_t first = buffers_.size();
    for (const std::size_t size : plan.blobs)
        buffers_.push_back(runtime.allocate(size));
    for (std::size_t i = 0; i < slots.size(); ++i)
        shared.add(slots[i], {buffers_[first + plan.placements[i].blob](), plan.placements[i].offset});

    for (Turn& turn : turns_)
        turn = {runtime.allocate(sizeof(std::int64_t)), runtime.allocate(sizeof(std::int32_t)), shared};
    for (std::size_t i = 0; i < 2; ++i)
        turns_[i]
            .pack.add(Network::tokens, {turns_[i].token()})
            .add(Network::position, {turns_[i].position()})
            .add(Network::next_token, {turns_[1 - i].token()})
            .add(Network::next_position, {turns_[1 - i].position()});
    prefill_pack_ = shared.add(Network::tokens, {prompt_()})
                        .add(Network::last, {last_()})
                        .add(Network::position, {turns_[0].position()})
                        .add(Network::next_token, {turns_[0].token()});
}

void Conversation::read(std::int64_t kept, std::span<const std::int64_t> tokens) {
    const std::int64_t words = model_.decode.op.outputs().at(Network::logits).shape[1],
                       length = kept + std::ssize(tokens);
    if (length > model_.capacity)
        throw tools::InputError{
            fmt::format("the conversation would have {} tokens, but there is room for {}", length, model_.capacity)};
    if (kept < 0 || kept > length_ || tokens.empty())
        throw tools::InputError{
            fmt::format("cannot keep {} of {} tokens and then read {}", kept, length_, tokens.size())};
    for (const std::int64_t token : tokens)
        if (token < 0 || token >= words)
            throw tools::InputError{fmt::format("token {} is not among the model's {}", token, words)};

    const auto set = [&](const cl::Buffer& buffer, std::int64_t value) {
        queue_.enqueueFillBuffer(buffer, static_cast<cl_int>(value), 0, sizeof(cl_int));
    };
    for (std::int64_t done = 0; done < std::ssize(tokens); done += model_.chunk) {
        const std::int64_t count = std::min(model_.chunk, std::ssize(tokens) - done);
        if (sent_() != nullptr)
            sent_.wait();
        std::fill_n(std::copy_n(tokens.begin() + done, count, padded_.get()), model_.chunk - count, 0);
        queue_.enqueueWriteBuffer(prompt_, CL_FALSE, 0, model_.chunk * sizeof(std::int64_t), padded_.get(), nullptr,
                                  &sent_);
        set(turns_[0].position, kept + done);
        set(last_, count - 1);
        model_.prefill.op.run(queue_(), prefill_pack_,
                              {.prepared = &model_.prefill.prepared.value(), .allocate = false});
    }
    set(turns_[0].position, length);
    length_ = length;
    turn_ = 0;
}

void Conversation::step(std::optional<std::int64_t> instead) {
    if (instead)
        queue_.enqueueFillBuffer(turns_[turn_].token, cl_long{*instead}, 0, sizeof(cl_long));
    model_.decode.op.run(queue_(), turns_[turn_].pack,
                         {.prepared = &model_.decode.prepared.value(), .allocate = false});
    turn_ = 1 - turn_;
    ++length_;
}

void Conversation::generate(const std::function<bool(std::int64_t)>& take) {
    for (bool goes_on = true; goes_on;) {
        cl::Event arrived;
        queue_.enqueueReadBuffer(turns_[turn_].token, CL_FALSE, 0, sizeof *drawn_, drawn_.get(), nullptr, &arrived);
        // The token is on the device already, so its step need not wait for the host to see it.
        goes_on = length_ < model_.capacity;
        if (goes_on)
            step();
        queue_.flush();
        arrived.wait();
        goes_on &= take(*drawn_);
    }
}

std::vector<float> Conversation::logits() const {
    std::vector<float> values(logits_.getInfo<CL_MEM_SIZE>() / sizeof(float));
    cl::copy(queue_, logits_, values.begin(), values.end());
    return values;
}

} // namespace llama
