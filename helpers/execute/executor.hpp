// The one place where work reaches a queue.
#pragma once

#include "helpers/execute/aux_tensor_handler.hpp"
#include "helpers/memory/plan.hpp"

#include <atomic>

namespace cleat::detail {

struct PreparedState {
    std::size_t fingerprint = 0;
    std::size_t prepare_fingerprint = 0;
    /// One for each Persistent region. `retained` keeps their buffers alive.
    std::vector<Tensor> tensors;
    std::vector<cl::Buffer> retained;
    cl::Event ready;
    /// Spares later runs the question to the driver.
    mutable std::atomic<bool> seen_ready = false;
};

/// One call of `prepare` or `run`. Constructing it resolves and checks everything, and enqueues nothing.
class Executor {
public:
    Executor(const Plan& plan, const Pass& pass, cl_command_queue queue, const ITensorPack& pack, bool may_allocate,
             const PreparedState* prepared = nullptr);

    /// `done`, unless null, receives an event that covers all the work.
    void enqueue(std::span<const cl_event> wait_for, cl_event* done) const;

    /// By region; null where the pass does not use it.
    [[nodiscard]] const std::vector<Tensor>& tensors() const { return tensors_; }

private:
    void check_queue();
    void enqueue(const Launch& launch, std::span<const cl_event> wait_for, cl_event* done) const;

    const Plan& plan_;
    const Pass& pass_;
    const PreparedState* prepared_;
    cl_command_queue queue_;
    bool groups_along_z_;
    bool out_of_order_ = false;
    std::vector<Tensor> tensors_;
    std::vector<AuxTensorHandler> workspace_;
};

} // namespace cleat::detail
