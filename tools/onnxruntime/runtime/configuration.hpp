// A subgraph made ready for one set of input shapes: one Sequence, with its weights on the device.
#pragma once

#include <cleat/planner.hpp>

#include "onnxruntime/runtime/engine.hpp"
#include "onnxruntime/runtime/weights.hpp"

namespace cleat::onnx {

/// What ONNX Runtime lends to one run.
struct Host {
    /// Those of the graph, initializers included.
    std::function<HostTensor(std::size_t index)> input;
    /// The memory for an output of that shape.
    std::function<std::byte*(std::size_t index, const Dims& shape)> output;
    ParallelFor parallel_for;
    std::function<void(const std::string&)> log;
};

/// Immutable, so any number of threads may run it.
class Configuration {
public:
    /// The first storages of the program are the subgraph's inputs. `others` are of the same subgraph.
    Configuration(Engine& engine, const Program& program, const Assembly& assembly,
                  std::span<const Weights* const> others);

    // `inputs` are those that are no initializers.
    [[nodiscard]] bool fits(const Engine& engine, std::span<const HostTensor> inputs) const;
    /// It writes what the program carries over to `carried`.
    void run(Engine& engine, std::span<const HostTensor> inputs, const Host& host,
             std::span<const HostTensor> carried = {}) const;

    [[nodiscard]] const Operator& sequence() const { return sequence_; }
    [[nodiscard]] const Weights& weights() const { return weights_; }

private:
    /// What an input must be like.
    struct Expected {
        Dims shape;
        bool is_state;
        /// Only if they went into the program.
        std::vector<std::byte> bytes;
    };

    /// An input, an output or a status, and its place in a RunContext's staging buffers.
    struct Staged {
        std::size_t index;
        Slot slot;
        TensorInfo info;
        Placement place{};
    };

    /// An input, a state or an output that stays in the device's memory.
    struct Bound {
        std::size_t index;
        Slot slot;
        TensorInfo info;
        Access access;
    };

    void place(std::span<Staged> tensors, std::size_t max_allocation);
    /// `memory` is the host's for each of `staged_`, and `pack` has the bound tensors.
    void run_staged(Engine& engine, std::span<std::byte* const> memory, TensorPack pack, const Host& host) const;
    void run_mapped(Engine& engine, std::span<std::byte* const> memory, TensorPack pack, const Host& host) const;
    void enqueue_streaming(const Engine& engine, const RunContext& run_context, TensorPack tensors, const Host& host,
                           const Piece& input) const;
    [[nodiscard]] bool can_map(std::span<std::byte* const> memory) const;
    void enqueue(const Engine& engine, const RunContext& run_context, TensorPack tensors, const Host& host,
                 std::function<void(std::size_t bytes)> before_reading = {}) const;

    Operator sequence_;
    Weights weights_;
    std::vector<Expected> expected_;
    std::vector<Check> checks_;
    /// The inputs that it reads, then the outputs, and then the statuses. Each way has buffers of its own, and a
    /// streamed input has the first to itself.
    std::vector<Staged> staged_;
    /// The outputs come last.
    std::vector<Bound> bound_;
    /// What stages leave to one another on the device. An output has its index among the carried ones.
    std::vector<Bound> handed_;
    bool streams_ = false;
    std::size_t own_outputs_, input_count_ = 0, input_buffers_ = 0;
    std::vector<std::size_t> staging_sizes_, temporary_sizes_;
    std::vector<Slot> temporaries_;
};

} // namespace cleat::onnx
