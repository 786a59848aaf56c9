// The memory and the queue on which the variants of one call take turns.
#pragma once

#include "common/device.hpp"
#include "common/timing.hpp"

#include <cleat/operator.hpp>

#include <unordered_map>

namespace cleat::tools {

/// The bytes of each output.
using Results = std::unordered_map<Slot, std::vector<std::byte>>;

struct PreparedOperator {
    Operator op;
    Prepared prepared;
};

class TuningHarness {
public:
    /// With random inputs for `op`, and so for any operator with its operands.
    TuningHarness(const Runtime& runtime, const Operator& op);

    [[nodiscard]] std::vector<std::byte> input(Slot slot, const TensorInfo& info) const;
    [[nodiscard]] PreparedOperator prepare(const Operator& op);
    /// Of one run, which can find nothing left over from another.
    [[nodiscard]] Results results(const PreparedOperator& ready) const;
    [[nodiscard]] Sampler sampler(const Timing& timing, const PreparedOperator& ready) const;

private:
    void hold(Slot slot, const cl::Buffer& buffer);
    void run(const PreparedOperator& ready) const;

    const Runtime& runtime_;
    cl::CommandQueue queue_;
    std::unordered_map<Slot, cl::Buffer> buffers_;
    TensorPack pack_;
};

} // namespace cleat::tools
