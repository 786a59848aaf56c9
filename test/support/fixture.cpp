#include "support/fixture.hpp"

#include "random/random.hpp"
#include "support/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace cleat::test {
namespace {

constexpr std::size_t guard_bytes = 128;

/// An odd multiple of `alignment`, at a random distance past the guard that follows `end`.
std::size_t offset_after(std::size_t end, std::size_t alignment, Random& random) {
    const std::size_t multiple = (end + guard_bytes) / alignment + static_cast<std::size_t>(random.between(1, 8));
    return (multiple | 1) * alignment;
}

} // namespace

Fixture::Fixture(const Operator& op, const HostTensors& inputs, const FixtureOptions& options)
    : op_{op}, poison_{options.poison} {
    Random random{"placement", options.placement};
    const MemoryRequirements slots = all_slots(op);
    for (const std::int64_t index : random.permutation(slots.size())) {
        const MemoryInfo& need = slots[index];
        const bool borrows = options.in_place && options.in_place->first == need.slot;
        if (need.size == 0 || borrows || std::ranges::count(options.absent, need.slot) > 0)
            continue;
        if (options.separate || images_.empty())
            images_.emplace_back();
        const std::size_t offset = options.separate ? 0 : offset_after(images_.back().size(), need.alignment, random);
        images_.back().resize(offset + need.size + (options.separate ? 0 : guard_bytes), poison_);
        regions_.push_back({need.slot, images_.size() - 1, offset, need.size});
    }
    if (options.in_place) {
        regions_.push_back(*find(options.in_place->second));
        regions_.back().slot = options.in_place->first;
    }

    for (const auto& [slot, info] : inputs_and_states(op))
        if (const Region* region = find(slot))
            scatter(inputs.at(slot), info, &images_[region->buffer][region->offset]);
    for (const Image& image : images_)
        buffers_.push_back(runtime().upload(image));
    for (const Region& region : regions_)
        pack_.add(region.slot, {buffers_[region.buffer](), region.offset});
}

HostTensors Fixture::collect(const cl::CommandQueue& queue) const {
    const std::vector<Image> actual = download(queue);
    std::vector<Image> allowed = images_;
    HostTensors outputs;
    for (const auto& [slot, info] : op_.outputs()) {
        outputs[slot] = {info.type, info.shape, {}};
        if (const Region* region = find(slot); region && !frozen_) {
            const std::byte* const image = &actual[region->buffer][region->offset];
            outputs[slot] = gather(info, image);
            copy_elements(info, image, &allowed[region->buffer][region->offset]);
        }
    }
    for (const MemoryInfo& need : op_.workspace())
        if (const Region* region = find(need.slot); region && !frozen_)
            std::copy_n(&actual[region->buffer][region->offset], need.size, &allowed[region->buffer][region->offset]);
    for (std::size_t buffer = 0; buffer < actual.size(); ++buffer)
        check_unchanged(buffer, allowed[buffer], actual[buffer]);
    return outputs;
}

HostTensors Fixture::run(const cl::CommandQueue& queue, const RunOptions& options) const {
    op_.run(queue(), pack_, options);
    return collect(queue);
}

void Fixture::destroy_and_freeze(const cl::CommandQueue& queue, const std::vector<Slot>& slots) {
    for (const Slot& slot : slots)
        if (const Region* region = find(slot))
            queue.enqueueFillBuffer(buffers_[region->buffer], poison_, region->offset, region->size);
    images_ = download(queue);
    frozen_ = true;
}

const Fixture::Region* Fixture::find(Slot slot) const {
    const auto region = std::ranges::find(regions_, slot, &Region::slot);
    return region == regions_.end() ? nullptr : &*region;
}

std::vector<Fixture::Image> Fixture::download(const cl::CommandQueue& queue) const {
    std::vector<Image> images;
    for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer)
        images.push_back(tools::download(queue, buffers_[buffer], images_[buffer].size()));
    return images;
}

void Fixture::check_unchanged(std::size_t buffer, const Image& expected, const Image& actual) const {
    if (expected == actual)
        return;
    const auto changed = std::ranges::mismatch(expected, actual).in1;
    std::string map;
    for (const Region& region : regions_)
        if (region.buffer == buffer)
            map += fmt::format("\n{} spans {}..{}", region.slot.name(), region.offset, region.offset + region.size - 1);
    throw std::runtime_error{fmt::format("byte {} was written but must not be:{}", changed - expected.begin(), map)};
}

Operands inputs_and_states(const Operator& op) {
    Operands read = op.inputs();
    for (const Slot state : op.states())
        read.add(state, op.outputs().at(state));
    return read;
}

std::vector<Slot> workspace_slots(const Operator& op, std::initializer_list<MemoryLifetime> lifetimes) {
    std::vector<Slot> slots;
    for (const MemoryInfo& need : op.workspace())
        if (std::ranges::count(lifetimes, need.lifetime) > 0)
            slots.push_back(need.slot);
    return slots;
}

MemoryRequirements all_slots(const Operator& op) {
    MemoryRequirements slots = op.workspace();
    for (const Operands* operands : {&op.inputs(), &op.outputs()})
        for (const auto& [slot, info] : *operands)
            slots.push_back({.slot = slot, .size = info.bytes(), .alignment = info.alignment});
    return slots;
}

HostTensors run_prepared(const Operator& op, const HostTensors& inputs, FixtureOptions options) {
    using enum MemoryLifetime;
    options.absent = workspace_slots(op, {Temporary});
    for (const Operands* operands : {&op.inputs(), &op.outputs()})
        for (const auto& [slot, info] : *operands)
            if (!info.constant)
                options.absent.push_back(slot);
    Fixture preparing{op, inputs, {options.poison, options.placement, options.separate, options.absent}};
    const Prepared prepared = op.prepare(queue()(), preparing.pack(), {.allocate = false});
    static_cast<void>(preparing.collect(queue()));

    options.absent = workspace_slots(op, {Prepare});
    std::ranges::copy(op.unused_after_prepare(), std::back_inserter(options.absent));
    preparing.destroy_and_freeze(queue(), options.absent);

    std::ranges::copy(workspace_slots(op, {Persistent}), std::back_inserter(options.absent));
    HostTensors outputs = Fixture{op, inputs, options}.run(queue(), {.prepared = &prepared, .allocate = false});
    static_cast<void>(preparing.collect(queue()));
    return outputs;
}

} // namespace cleat::test
