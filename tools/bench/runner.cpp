#include "runner.hpp"

namespace cleat::bench {

Runner::Runner(const Device& device, Operator op, TensorPack inputs, std::vector<cl::Buffer> buffers,
               std::optional<Prepared> prepared)
    : device_{device}, op_{std::move(op)}, pack_{std::move(inputs)}, buffers_{std::move(buffers)},
      prepared_{prepared ? *prepared : op_.prepare(device.queue(), pack_)}, dst_{device.poisoned(
                                                                                op_.outputs().at(Slot::dst).bytes())} {
    pack_.add(Slot::dst, {dst_()});
    for (const MemoryInfo& need : op_.workspace())
        if (need.lifetime == MemoryLifetime::Temporary)
            pack_.add(need.slot, {buffers_.emplace_back(device.poisoned(need.size))()});
    device.queue.finish();
}

} // namespace cleat::bench
