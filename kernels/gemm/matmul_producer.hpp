// The host's side of cl_kernels/gemm/matmul_producer.h.
#pragma once

#include "kernels/gemm/matmul_core.hpp"

namespace cleat::detail {

/// A light job that gives a product's `a`, and has yet to be done.
class Producer {
public:
    /// What it adds to the product's launch.
    struct Part {
        std::int64_t groups;
        View src, weights, bias, dst;
        std::vector<std::byte> scalars;
    };

    virtual ~Producer() = default;

    virtual void launch_alone(Builder& builder) const = 0;
    /// The work-groups that it would take in the product's launch. Nothing if it cannot be there.
    [[nodiscard]] virtual std::optional<std::int64_t> groups_beside(const MatMul& product,
                                                                    const KernelConfig& config) const = 0;
    /// Unless null, the same job as each work-group of a product of one row would do it for itself.
    [[nodiscard]] virtual std::shared_ptr<const Producer> repeated(const MatMul& /*product*/) const { return nullptr; }
    /// Makes the product's program that of both.
    [[nodiscard]] virtual Part join(Builder& builder, ProgramSource& program, std::vector<View>& operands,
                                    const KernelConfig& config) const = 0;
};

/// For the call of a norm or of an expression. Null if there is no call.
std::shared_ptr<const Producer> producer_of(const ProducerCall& call);

/// Whether the job has a producer that can share its launch, and had better.
bool shares_launch_with_producer(const Device& device, const MatMul& job, const KernelConfig& config);

/// What is left of the job once its producer, if any, has had a launch of its own.
MatMul with_producer_launched(Builder& builder, MatMul job);

/// Launches the product's kernel, with its producer if it has one.
void launch_with_producer(Builder& builder, const MatMul& job, const KernelConfig& config, ProgramSource program,
                          KernelCall call, const MatMulArgs& args);

} // namespace cleat::detail
