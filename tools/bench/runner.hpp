#pragma once

#include "device.hpp"

#include <cleat/operator.hpp>

#include <optional>
#include <unordered_map>
#include <vector>

namespace cleat::bench {

/// A prepared operator with all the memory of a run, so that `run` allocates nothing. Scratch and outputs are poisoned.
class Runner {
public:
    /// `inputs` lives in `buffers`. Prepares the operator, unless that has been done.
    Runner(const Device& device, Operator op, TensorPack inputs, std::vector<cl::Buffer> buffers,
           std::optional<Prepared> prepared = {});

    /// Gives up its scratch for that of `other`, which has the same plan.
    void share_scratch(const Runner& other);

    [[nodiscard]] const Operator& op() const { return op_; }
    [[nodiscard]] const TensorPack& inputs() const { return inputs_; }
    [[nodiscard]] const Prepared& prepared() const { return prepared_; }
    void run() const { op_.run(device_.queue(), pack_, {.prepared = &prepared_, .allocate = false}); }
    /// Waits for the runs so far.
    [[nodiscard]] Tensors results() const;

private:
    const Device& device_;
    Operator op_;
    TensorPack inputs_;
    TensorPack pack_;
    std::vector<cl::Buffer> buffers_;
    Prepared prepared_;
    std::unordered_map<Slot, cl::Buffer> outputs_;
    std::unordered_map<Slot, cl::Buffer> scratch_;
};

} // namespace cleat::bench
