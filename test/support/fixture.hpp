#pragma once

#include "reference/array.hpp"
#include "support/device.hpp"

#include <cleat/operator.hpp>

#include <optional>

namespace cleat::test {

struct FixtureOptions {
    /// Fills outputs, workspace, gaps and guards beforehand. 0xFF is NaN in any float type, and 0x7B is huge.
    std::byte poison{0xFF};
    /// Chooses the offsets.
    std::uint64_t placement = 0;
    /// Each slot in a buffer of its exact size, where Oclgrind can see a stray read, instead of all in one arena.
    bool separate = false;
    std::vector<Slot> absent{};
    /// An output, and the input whose memory it takes over.
    std::optional<std::pair<Slot, Slot>> in_place{};
};

/// The memory of one run, laid out to expose faults: between guards, and no better aligned than was promised.
class Fixture {
public:
    /// Uploads the inputs.
    Fixture(const Operator& op, const HostTensors& inputs, const FixtureOptions& options = {});

    [[nodiscard]] const TensorPack& pack() const { return pack_; }
    /// Reads the outputs back. Throws if a byte has changed that belongs neither to them nor to the workspace.
    [[nodiscard]] HostTensors collect(const cl::CommandQueue& queue) const;
    /// Runs the operator first.
    [[nodiscard]] HostTensors run(const cl::CommandQueue& queue, const RunOptions& options = {}) const;
    /// Waits for the queue, then poisons these slots. From then on `collect` lets nothing at all change.
    void destroy_and_freeze(const cl::CommandQueue& queue, const std::vector<Slot>& slots);

private:
    struct Region {
        Slot slot;
        std::size_t buffer = 0;
        std::size_t offset = 0;
        std::size_t size = 0;
    };
    using Image = std::vector<std::byte>;

    [[nodiscard]] const Region* find(Slot slot) const;
    [[nodiscard]] std::vector<Image> download(const cl::CommandQueue& queue) const;
    void check_unchanged(std::size_t buffer, const Image& expected, const Image& actual) const;

    Operator op_;
    std::byte poison_;
    bool frozen_ = false;
    std::vector<Region> regions_;
    std::vector<Image> images_;
    std::vector<cl::Buffer> buffers_;
    TensorPack pack_;
};

/// The operands that need values before a run.
[[nodiscard]] Operands inputs_and_states(const Operator& op);
/// The workspace slots that have one of these lifetimes.
[[nodiscard]] std::vector<Slot> workspace_slots(const Operator& op,
                                                std::initializer_list<MemoryLifetime> lifetimes = {
                                                    MemoryLifetime::Temporary, MemoryLifetime::Prepare,
                                                    MemoryLifetime::Persistent});
/// The size and alignment of every slot: inputs, outputs and workspace.
[[nodiscard]] MemoryRequirements all_slots(const Operator& op);

/// Prepares in one fixture, destroys all that the operator says it has finished with, and runs from another.
[[nodiscard]] HostTensors run_prepared(const Operator& op, const HostTensors& inputs, FixtureOptions options = {});

} // namespace cleat::test
