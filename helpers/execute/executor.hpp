// The one place where work reaches a queue.
#pragma once

#include "helpers/device/device.hpp"
#include "helpers/execute/aux_tensor_handler.hpp"
#include "helpers/execute/pack_check.hpp"
#include "helpers/memory/plan.hpp"

#include <atomic>

namespace cleat::detail {

/// Where a Segment lies. The buffer is retained.
struct SegmentMemory {
    std::size_t key = 0;
    cl::Buffer buffer{};
    std::uint64_t offset = 0;
};

struct PreparedState {
    std::size_t fingerprint = 0;
    cl_context context = nullptr;
    std::vector<SegmentMemory> segments;
    /// The caller's Persistent slots that any of them lie in, which no run may write over.
    std::vector<LentRegion> lent;
    cl::Event ready;
    /// Spares later runs the question to the driver.
    mutable std::atomic<bool> seen_ready = false;
};

/// One call of `prepare` or `run`. Constructing it resolves and checks everything, and enqueues nothing.
class Executor {
public:
    /// With `prepared`, the segments lie where that says, and not in the pack.
    Executor(const Plan& plan, const Pass& pass, cl_command_queue queue, const ITensorPack& pack, bool may_allocate,
             const PreparedState* prepared = nullptr);

    /// `done`, unless null, receives an event that covers all the work.
    void enqueue(std::span<const cl_event> wait_for, cl_event* done, const RunOptions& options) const;

private:
    void check_queue();
    [[nodiscard]] Tensor tensor_of(const Binding& binding) const;
    void set_arguments(const Launch& launch, cl_kernel kernel, cl_uint& position) const;
    /// `parts` are those of a megakernel.
    void enqueue(const Launch& launch, std::span<const std::size_t> parts, std::span<const cl_event> wait_for,
                 cl_event* done) const;

    const Plan& plan_;
    const Pass& pass_;
    const PreparedState* prepared_;
    cl_command_queue queue_;
    const Device& device_;
    bool out_of_order_ = false;
    /// By region; null where the pass does not use it.
    std::vector<Tensor> tensors_;
    std::vector<AuxTensorHandler> workspace_;
};

} // namespace cleat::detail
