#include "kernels/gemm/matmul_producer.hpp"

#include <cleat/nn/layer_norm.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/reduce/normalize.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace cleat::detail {
namespace {

class NormProducer final : public Producer {
public:
    explicit NormProducer(Normalization norm, bool is_repeated = false)
        : norm_{std::move(norm)}, is_repeated_{is_repeated} {}

    void launch_alone(Builder& builder) const override { build_best(builder, normalization_variants(), norm_); }

    [[nodiscard]] std::optional<std::int64_t> groups_beside(const MatMul& product,
                                                            const KernelConfig& config) const override {
        const auto is_dense = [&](const View& view) {
            return !view || (merged_stride(view.info, axes_up_to(view.info.rank())) == 1 &&
                             config.narrowed_to_fit({view}, view.info.rank() - 1).lanes == config.lanes);
        };
        const bool can = length() <= team(config) * most_values(config) && norm_.dst.info.type == product.a.info.type &&
                         (!norm_.bias || norm_.bias.info.type == norm_.scale.info.type) &&
                         std::ranges::all_of(std::array{norm_.src, norm_.scale, norm_.bias, norm_.dst}, is_dense);
        return can ? std::optional{config.groups_for(rows() * team(config))} : std::nullopt;
    }

    [[nodiscard]] std::shared_ptr<const Producer> repeated(const MatMul& product) const override {
        return rows() == 1 && length() == product.k() ? std::make_shared<NormProducer>(norm_, true) : nullptr;
    }

    [[nodiscard]] Part join(Builder& /*builder*/, ProgramSource& program, std::vector<View>& /*operands*/,
                            const KernelConfig& config) const override {
        program.first_file = "gemm/matmul_norm.cl";
        program.define("KIND", norm_.kind)
            .define("SRC_TYPE", to_string(norm_.src.info.type))
            .define("SCALE_TYPE", to_string(norm_.scale.info.type))
            .define("HAS_NORM_BIAS", norm_.bias ? 1 : 0)
            .define("LANES_ALONG", 1)
            .define("VECTORS_PER_ITEM", ceil_div(length(), team(config) * config.lanes))
            .define("TEAM", team(config))
            .define("REPEATS_NORM", is_repeated_ ? 1 : 0);
        return {is_repeated_ ? 0 : config.groups_for(rows() * team(config)),
                norm_.src,
                norm_.scale,
                norm_.bias,
                norm_.dst,
                bytes_of_scalars(RowNormArgs{to_uint(rows()), to_uint(length()), norm_.epsilon})};
    }

private:
    static std::int64_t most_values(const KernelConfig& config) { return std::min<std::int64_t>(32, 8 * config.lanes); }
    /// A warp needs no barriers.
    [[nodiscard]] std::int64_t team(const KernelConfig& config) const {
        return !is_repeated_ && length() <= 32 * most_values(config) ? 32 : config.group_size;
    }
    [[nodiscard]] std::int64_t length() const { return norm_.dst.info.shape.back(); }
    [[nodiscard]] std::int64_t rows() const { return norm_.dst.info.elements() / length(); }

    Normalization norm_;
    bool is_repeated_;
};

class ExpressionProducer final : public Producer {
public:
    explicit ExpressionProducer(Fused work) : work_{std::move(work)} {}

    void launch_alone(Builder& builder) const override { launch_elementwise(builder, work_.expression, work_.tensor); }

    [[nodiscard]] std::optional<std::int64_t> groups_beside(const MatMul& product,
                                                            const KernelConfig& config) const override {
        const TensorInfo& dst = work_.tensor.info;
        const bool can = dst.type == product.a.info.type && merged_stride(dst, memory_order(dst)) == 1 &&
                         config.narrowed_to_fit({work_.tensor}, axis()).lanes == config.lanes &&
                         work_.is_linear_along(work_.tensor, axis());
        return can ? std::optional{config.groups_for(dst.elements() / config.lanes)} : std::nullopt;
    }

    [[nodiscard]] Part join(Builder& /*builder*/, ProgramSource& program, std::vector<View>& operands,
                            const KernelConfig& config) const override {
        program.first_file = "gemm/matmul_expression.cl";
        const DenseExpressionArgs args{to_uint(work_.tensor.info.elements()),
                                       work_.bind(program, operands, "PROLOGUE", config, work_.tensor, axis())};
        return {config.groups_for(args.count / config.lanes), {}, {}, {}, work_.tensor, bytes_of_scalars(args)};
    }

private:
    [[nodiscard]] std::size_t axis() const { return contiguous_axis(work_.tensor.info).value_or(0); }

    Fused work_;
};

} // namespace

std::shared_ptr<const Producer> producer_of(const ProducerCall& call) {
    if (call.kind == nullptr)
        return nullptr;
    const View& src = call.operands[Slot::src];
    if (!src)
        return std::make_shared<ExpressionProducer>(Fused{call.epilogue, call.operands[Slot::dst]});
    const auto along_row = [&](Slot slot) {
        const View& weights = call.operands[slot];
        return weights ? weights.as(broadcast_to(weights.info, {src.info.shape.back()})) : weights;
    };
    return std::make_shared<NormProducer>(Normalization{.src = src,
                                                        .dst = call.operands[Slot::dst],
                                                        .axis = std::ssize(src.info.shape) - 1,
                                                        .kind = call.kind->name,
                                                        .epsilon = call.options_as<LayerNormOptions>().epsilon,
                                                        .scale = along_row(Slot::scale),
                                                        .bias = along_row(Slot::bias)});
}

bool shares_launch_with_producer(const Device& device, const MatMul& job, const KernelConfig& config) {
    if (!job.producer || !job.stage.counters || !device.has_forward_progress)
        return false;
    // Its work-groups take as much local memory as the product's, so only a few fit on a compute unit.
    const std::optional<std::int64_t> groups = job.producer->groups_beside(job, config);
    return groups && *groups <= std::max<std::int64_t>(device.compute_units, 8);
}

MatMul with_producer_launched(Builder& builder, MatMul job) {
    if (job.producer)
        std::exchange(job.producer, {})->launch_alone(builder);
    return job;
}

void launch_with_producer(Builder& builder, const MatMul& job, const KernelConfig& config, ProgramSource program,
                          KernelCall call, const MatMulArgs& args) {
    if (!job.producer)
        return builder.launch(program, call, args);
    const Producer::Part part = job.producer->join(builder, program, call.operands, config);
    call.groups += part.groups;
    call.reads.insert(call.reads.begin(), {part.src, part.weights, part.bias});
    call.writes.insert(call.writes.end(), {part.dst, part.groups > 0 ? builder.counters().own : View{}});
    std::vector<std::byte> scalars = bytes_of_scalars(args, to_uint(part.groups));
    scalars.insert(scalars.end(), part.scalars.begin(), part.scalars.end());
    builder.launch(program, call, std::move(scalars));
}

} // namespace cleat::detail
