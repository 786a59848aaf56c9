// A subgraph made ready for one set of input shapes: one Sequence, with its weights on the device.
#pragma once

#include "onnxruntime/program/program.hpp"
#include "onnxruntime/runtime/engine.hpp"

#include <cleat/planner.hpp>

namespace cleat::onnx {

/// Gives the host memory for an output of that shape.
using OutputMemory = std::function<std::byte*(std::size_t index, const Dims& shape)>;

/// Immutable, so any number of threads may run it.
class Configuration {
public:
    using Shared = std::shared_ptr<const Configuration>;

    /// The first storages of the program are the subgraph's inputs. Weights are shared with the `others` of the same
    /// subgraph where that can be.
    Configuration(const Engine& engine, const std::string& name, const Program& program,
                  std::span<const Shared> others);

    [[nodiscard]] bool fits(std::span<const HostTensor> inputs) const;
    void run(Engine& engine, std::span<const HostTensor> inputs, const OutputMemory& output_memory) const;

    [[nodiscard]] const Operator& sequence() const { return sequence_; }
    [[nodiscard]] bool shares_weights() const { return shares_weights_; }

private:
    /// What an input must be like.
    struct Expected {
        Dims shape;
        /// Only if they went into the program.
        std::vector<std::byte> bytes;
    };
    /// A tensor that passes through one of a RunContext's buffers.
    struct Staged {
        std::size_t index;
        Slot slot;
        TensorInfo info;
        Placement place{};
    };

    void plan_buffers(std::size_t max_allocation);
    void load_weights(const tools::Runtime& runtime, const Program& program, std::span<const Shared> others);

    Operator sequence_;
    std::vector<Expected> expected_;
    std::vector<Staged> uploads_, downloads_;
    std::vector<Check> checks_;
    /// Their statuses lie end to end, and so take one transfer.
    Placement statuses_;
    /// Of a RunContext's buffers: those that stage, and then the Temporary workspace.
    std::vector<std::size_t> buffer_sizes_;
    std::vector<Slot> temporaries_;

    /// The initializers and literals that a run reads.
    std::unordered_map<Slot, cl::Buffer> resident_;
    std::optional<Prepared> prepared_;
    bool shares_weights_ = false;
};

} // namespace cleat::onnx
