#include "runner.hpp"

namespace cleat::bench {

Runner::Runner(const Device& device, Operator op, TensorPack inputs, std::vector<cl::Buffer> buffers,
               std::optional<Prepared> prepared)
    : device_{device}, op_{std::move(op)}, inputs_{std::move(inputs)}, pack_{inputs_}, buffers_{std::move(buffers)},
      prepared_{prepared ? *prepared : op_.prepare(device.queue(), pack_)} {
    for (const auto& [slot, info] : op_.outputs())
        pack_.add(slot, {outputs_.emplace(slot, device.poisoned(info.bytes())).first->second()});
    for (const MemoryInfo& need : op_.workspace())
        if (need.lifetime == MemoryLifetime::Temporary)
            pack_.add(need.slot, {scratch_.emplace(need.slot, device.poisoned(need.size)).first->second()});
    device.queue.finish();
}

void Runner::share_scratch(const Runner& other) {
    scratch_ = other.scratch_;
    for (const auto& [slot, buffer] : scratch_)
        pack_.add(slot, {buffer()});
}

Tensors Runner::results() const {
    Tensors results;
    for (const auto& [slot, info] : op_.outputs())
        results.emplace(slot.name(), device_.read(outputs_.at(slot), info));
    return results;
}

} // namespace cleat::bench
