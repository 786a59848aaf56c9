#include "command/tune/harness.hpp"

#include "common/elements.hpp"

#include <cleat/nn/lstm.hpp>
#include <cleat/vision/optical_flow.hpp>

#include <algorithm>
#include <cmath>
#include <random>

namespace cleat::tools {
namespace {

std::uniform_real_distribution<double> values_for(Slot slot, const TensorInfo& info) {
    using Uniform = std::uniform_real_distribution<double>;
    // Negative ones are errors, or outside the picture, and leave nothing to compute.
    if (slot == Slot::positions || slot == Lstm::lengths || slot == OpticalFlow::points)
        return Uniform{0, 256};
    switch (info.type) {
    case DataType::u8: return Uniform{0, 256};
    case DataType::s8: return Uniform{-129, 128};
    case DataType::s16:
    case DataType::s32:
    case DataType::s64: return Uniform{-256, 256};
    default: break;
    }
    // With larger weights a recurrence is chaotic, and two right results drift apart.
    const bool feeds_back = slot == Slot::recurrence || slot == Lstm::projection;
    const double limit = feeds_back ? 1 / std::sqrt(std::max(1.0, static_cast<double>(info.shape.back()))) : 1;
    return Uniform{-limit, limit};
}

/// Large tensors repeat, to be made quickly. The period is a prime, so that no stride of a kernel is a multiple of it.
std::vector<std::byte> random_elements(Slot slot, const TensorInfo& info, std::mt19937_64& engine) {
    constexpr std::size_t period = 1'000'003;
    const std::size_t width = size_of(info.type);
    std::vector<std::byte> bytes(info.bytes());
    auto values = values_for(slot, info);
    for (std::size_t i = 0; i < std::min(period, bytes.size() / width); ++i)
        store_element(info.type, bytes.data(), i, values(engine));
    for (std::size_t at = period * width; at < bytes.size(); at += period * width)
        std::copy_n(bytes.data(), std::min(period * width, bytes.size() - at), bytes.data() + at);
    return bytes;
}

} // namespace

TuningHarness::TuningHarness(const Runtime& runtime, const Operator& op)
    : runtime_{runtime}, queue_{runtime.make_queue()} {
    // All are allocated first, so that a tensor too large for the device is never made on the host.
    for (const Operands* operands : {&op.inputs(), &op.outputs()})
        for (const auto& [slot, info] : *operands)
            hold(slot, runtime.allocate(info.bytes()));

    std::mt19937_64 engine{op.inputs().size()};
    for (const auto& [slot, info] : op.inputs())
        if (const std::vector<std::byte> bytes = random_elements(slot, info, engine); !bytes.empty())
            queue_.enqueueWriteBuffer(buffers_.at(slot), CL_TRUE, 0, bytes.size(), bytes.data());
}

std::vector<std::byte> TuningHarness::input(Slot slot, const TensorInfo& info) const {
    return download(queue_, buffers_.at(slot), info.bytes());
}

PreparedOperator TuningHarness::prepare(const Operator& op) {
    for (const MemoryInfo& need : op.workspace())
        if (need.lifetime == MemoryLifetime::Temporary &&
            (!buffers_.contains(need.slot) || buffers_.at(need.slot).getInfo<CL_MEM_SIZE>() < need.size))
            hold(need.slot, runtime_.allocate(need.size));
    return {op, op.prepare(queue_(), pack_)};
}

Results TuningHarness::results(const PreparedOperator& ready) const {
    constexpr cl_uchar poison = 0xFF; // NaN in every float type.
    for (const auto& [slot, buffer] : buffers_)
        if (ready.op.inputs().find(slot) == nullptr)
            queue_.enqueueFillBuffer(buffer, poison, 0, buffer.getInfo<CL_MEM_SIZE>());
    run(ready);

    Results results;
    for (const auto& [slot, info] : ready.op.outputs())
        results[slot] = download(queue_, buffers_.at(slot), info.bytes());
    return results;
}

Sampler TuningHarness::sampler(const Timing& timing, const PreparedOperator& ready) const {
    queue_.finish();
    return {timing, [this, ready] { run(ready); }, [this] { queue_.finish(); }};
}

void TuningHarness::hold(Slot slot, const cl::Buffer& buffer) {
    buffers_[slot] = buffer;
    pack_.add(slot, {buffer()});
}

void TuningHarness::run(const PreparedOperator& ready) const {
    ready.op.run(queue_(), pack_, {.prepared = &ready.prepared, .allocate = false});
}

} // namespace cleat::tools
