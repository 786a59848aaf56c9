#include "kernels/conv/depthwise.hpp"

#include "cl_kernels/args/depthwise.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {
namespace {

/// Makes `weights` a channels-last `[1,C,kh,kw]`, and `bias` and the multipliers `[1,C]`, so that all have their
/// channels on axis 1.
Convolution with_channels_aligned(Builder& builder, Convolution job) {
    job.weights.info = select_axes(job.weights.info, {1, 0, 2, 3});
    if (const View given = job.weights; given.info.strides[1] != 1) {
        TensorInfo layout =
            TensorInfo::channels_last(given.info.shape, given.info.type).quantized(given.info.quantization);
        layout.constant = given.info.constant;
        job.weights = scratch_with_bias(builder, layout, job.bias);
        launch_copy(builder, given, job.weights);
    }
    job.bias = for_every_batch(job.bias);
    job.stage.multipliers = for_every_batch(job.stage.multipliers);
    return job;
}

/// The outputs that a work-item makes.
struct Tile {
    KernelConfig config;
    std::int64_t strip; ///< Neighbours in a row.
    std::int64_t rows = 1;
    bool slides = false;

    [[nodiscard]] std::int64_t count(const Convolution& job) const {
        const Dims& out = job.dst.info.shape;
        return out[0] * (out[1] / config.lanes) * ceil_div(out[2], rows) * ceil_div(out[3], strip);
    }
};

std::int64_t taps_of(const Convolution& job) {
    return std::int64_t{job.window.y.kernel_size} * job.window.x.kernel_size;
}

/// The strips of a wide window take so long that a small image is done sooner without them.
Tile one_row(const Convolution& job, const KernelConfig& config) {
    const WindowAxis& x = job.window.x;
    const bool is_small = !config.cpu && x.kernel_size > 3 && job.dst.info.elements() < 1 << 19;
    // A CPU overlaps the long chains of a wide window's multiply-adds only if they stand side by side.
    const std::int64_t strip = config.cpu && x.kernel_size > 3 && x.stride == 1 ? 8 : 4;
    return {config, x.dilation > 1 || x.stride > 2 || is_small ? 1 : strip};
}

KernelConfig fitted_config(const Builder& builder, const Convolution& job, std::size_t element_size) {
    KernelConfig config = KernelConfig::widest(builder, element_size);
    std::vector views{job.src, job.weights, job.bias, job.residual, job.dst};
    // On a CPU the last vector may overlap the one before it, unless dst could be among what it reads.
    if (config.cpu && !job.residual && job.stage.epilogue.expression.operands.empty())
        for (View& view : views)
            view = view.slice(1, 0, static_cast<std::int64_t>(std::bit_floor(to_uint(job.groups))));
    config = config.narrowed_to_fit(views, 1);
    config.group_size =
        config.cpu ? 1 : std::min<std::int64_t>(config.group_size, 64); // A small image then reaches more units.
    return config;
}

Tile plain_tile(const Builder& builder, const Convolution& job) {
    // A row of a wide window, or integers, would not leave the registers for eight lanes.
    const bool is_light = is_float(job.dst.info.type) && job.window.x.kernel_size <= 3;
    const std::size_t widest = std::max(size_of(job.src.info.type), size_of(job.dst.info.type));
    return one_row(job, fitted_config(builder, job, is_light ? widest : sizeof(float)));
}

constexpr std::int64_t most_sliding_registers = 240;

/// Of the output rows that a sliding strip has under way.
std::int64_t depth_of(const Convolution& job) { return ceil_div(job.window.y.kernel_size, job.window.y.stride); }

/// For the weights, the sums, a step's inputs and the next one's as stored, and all that addresses them.
std::int64_t sliding_registers(const Convolution& job, const Tile& tile) {
    const WindowAxis& x = job.window.x;
    const std::int64_t inputs = x.stride * ((tile.strip - 1) * x.stride + x.kernel_size);
    const std::int64_t stored = size_of(job.src.info.type) == sizeof(float) ? inputs : inputs / 2;
    return tile.config.lanes * (taps_of(job) + depth_of(job) * tile.strip + inputs + stored) + 50;
}

/// Each band goes through the rows that it shares with the last again. So there are only as many as fill the device,
/// and fewer lanes are better than bands that are mostly those rows.
Tile sliding_tile(const Builder& builder, const Convolution& job) {
    const ComputeUnit& unit = builder.device().gpu->unit;
    const std::int64_t height = std::max<std::int64_t>(job.dst.info.shape[2], 1);
    const std::int64_t waves = taps_of(job) <= 9 ? 2 : 1; // Memory bounds those, and a second wave evens it out.
    for (Tile tile{fitted_config(builder, job, sizeof(float)), 4, height, true};; tile.config.lanes /= 2) {
        const std::int64_t registers = sliding_registers(job, tile);
        const std::int64_t resident = unit.registers / registers / 128 * 128 * builder.device().compute_units;
        const std::int64_t bands =
            std::max<std::int64_t>(waves * resident / std::max<std::int64_t>(tile.count(job), 1), 1);
        if (tile.config.lanes == 1 || (registers <= most_sliding_registers && bands * depth_of(job) <= 2 * height))
            return {tile.config, tile.strip, ceil_div(height, bands), true};
    }
}

/// All but the output stage.
DepthwiseArgs bind_depthwise(ProgramSource& program, const Convolution& job, const Tile& tile) {
    const auto [y, x] = job.window;
    const Dims& out = job.dst.info.shape;
    const View& multipliers = job.stage.multipliers;
    // The window's size is a define because a row of it lives in registers.
    program.define("KERNEL_HEIGHT", y.kernel_size)
        .define("KERNEL_WIDTH", x.kernel_size)
        .define("ALWAYS_LOADS", x.kernel_size > 3 && tile.strip > 1 && job.src.info.elements() > 0 ? 1 : 0)
        .define("STRIP", tile.strip)
        .define("STRIDE", tile.strip > 1 ? x.stride : 1);
    return {
        .count = to_uint(tile.count(job)),
        .vectors = fast_divisor(out[1] / tile.config.lanes),
        .rows = fast_divisor(ceil_div(out[2], tile.rows)),
        .strips = fast_divisor(ceil_div(out[3], tile.strip)),
        .band_rows = to_uint(tile.rows),
        .y = y,
        .x = x,
        .src = image_strides(job.src),
        .weights = image_strides(job.weights),
        .residual = image_strides(job.residual),
        .dst = image_strides(job.dst),
        .bias_stride = job.bias ? to_uint(job.bias.info.strides[1]) : 0,
        .multiplier_stride = multipliers ? to_uint(multipliers.info.strides[1]) : 0,
        .src_zero_point = job.src.info.quantization.zero_point(),
        .weights_zero_point = job.weights.info.quantization.zero_point(),
        .has_bias = job.bias ? 1 : 0,
        .has_residual = job.residual ? 1 : 0,
        .stage = {},
    };
}

void launch_depthwise(Builder& builder, const Convolution& job, const Tile& tile) {
    const KernelConfig& config = tile.config;
    const auto [file, kernel] = tile.slides  ? std::pair{"conv/depthwise_sliding.cl", "depthwise_sliding"}
                                : config.cpu ? std::pair{"conv/depthwise_cpu.cl", "depthwise_cpu"}
                                             : std::pair{"conv/depthwise.cl", "depthwise"};
    ProgramSource program = config.program(file);
    program.define("C_TYPE", to_string((job.residual ? job.residual : job.dst).info.type));
    if (tile.slides)
        program.define("A_BYTES", size_of(job.src.info.type)).registers = sliding_registers(job, tile);
    DepthwiseArgs args = bind_depthwise(program, job, tile);
    const Dims& out = job.dst.info.shape;
    KernelCall call{kernel,
                    config.cpu && args.count > 0 ? out[0] * out[2] : config.groups_for(args.count),
                    {job.src, job.weights, job.bias, job.stage.multipliers, job.residual},
                    {job.dst}};
    args.stage = job.stage.bind(program, call, config, {job.src, job.weights, job.bias, job.dst, 1});
    if (config.cpu)
        builder.launch(program, call, DepthwiseCpuArgs{args, to_uint(out[1])});
    else
        builder.launch(program, call, args);
}

// A channel multiplier makes several depthwise convolutions, whose outputs interleave.
void launch_each_output(Builder& builder, const Convolution& job,
                        Tile (*tile_for)(const Builder&, const Convolution&)) {
    const Convolution all = with_channels_aligned(builder, job);
    const std::int64_t multiplier = job.dst.info.shape[1] / job.groups;
    for (std::int64_t first = 0; first < multiplier; ++first) {
        Convolution part = all;
        for (View* view : {&part.weights, &part.bias, &part.stage.multipliers, &part.residual, &part.dst})
            *view = view->slice(1, first, job.groups, multiplier);
        launch_depthwise(builder, part, tile_for(builder, part));
    }
}

class DepthwiseProducer final : public Producer {
public:
    explicit DepthwiseProducer(Convolution job) : job_{std::move(job)} {}

    void launch_alone(Builder& builder) const override { launch_convolution(builder, job_); }

    [[nodiscard]] std::optional<std::int64_t> groups_beside(const MatMul& product,
                                                            const KernelConfig& config) const override {
        const DataType type = product.a.info.type;
        const auto has_type = [&](const View& view) { return !view || view.info.type == type; };
        // Weights of several taps are copied, unless they are channels-last already.
        const View weights =
            job_.weights.info.strides[0] == 1 ? job_.weights.as(select_axes(job_.weights.info, {1, 0, 2, 3})) : View{};
        const bool can =
            !job_.residual && job_.window.x.kernel_size <= 3 && job_.weights.info.elements() > 0 &&
            std::ranges::all_of(std::array{job_.src, job_.weights, job_.bias, job_.dst, product.b, product.bias},
                                has_type) &&
            config.narrowed_to_fit({job_.src, weights, for_every_batch(job_.bias), job_.dst}, 1).lanes ==
                config.lanes &&
            config.lanes > 1;
        return can ? std::optional{config.groups_for(one_row(job_, config).count(job_))} : std::nullopt;
    }

    [[nodiscard]] Part join(Builder& builder, ProgramSource& program, std::vector<View>& operands,
                            const KernelConfig& config) const override {
        const Convolution job = with_channels_aligned(builder, job_);
        program.first_file = "conv/separable.cl";
        DepthwiseArgs args = bind_depthwise(program, job, one_row(job, config));
        args.stage.expression = job.stage.epilogue.bind(program, operands, "PROLOGUE", config, job.dst, 1);
        return {config.groups_for(args.count), job.src, job.weights, job.bias, job.dst, bytes_of_scalars(args)};
    }

private:
    Convolution job_;
};

} // namespace

MaybeRejection check_depthwise(const Device& /*device*/, const Convolution& job) {
    if (job.weights.info.shape[1] != 1)
        return cannot("more than one input channel to a group");
    if (job.weights.info.shape[0] > 8 * job.groups)
        return cannot("more than 8 output channels to a group");
    if (job.window.x.kernel_size < 1 || job.window.x.kernel_size > 32)
        return cannot("a kernel that is not 1 to 32 wide");
    if (is_byte(job.src.info.type) && job.weights.info.elements() / job.weights.info.shape[0] > longest_integer_sum)
        return cannot("a window whose sum may pass 32 bits");
    return std::nullopt;
}

MaybeRejection check_sliding_depthwise(const Device& device, const Convolution& job) {
    const auto [y, x] = job.window;
    if (const MaybeRejection rejection = check_depthwise(device, job))
        return rejection;
    if (!is_float(job.src.info.type))
        return cannot("integers");
    if (y.dilation > 1 || x.dilation > 1 || y.stride != x.stride || x.stride > 2)
        return cannot("a dilated window, or strides that are not both 1 or both 2");
    if (y.kernel_size < 1 || y.kernel_size > 9 || x.kernel_size > 9)
        return cannot("a window that is not 1 to 9 high and wide");
    if (device.gpu->unit.item_registers < most_sliding_registers)
        return would_be_slow("a work-item has too few registers");
    // The plain kernel starts sooner, and its loads of a small window cost little beside those from memory.
    const std::int64_t taps = taps_of(job), outputs = job.dst.info.elements();
    const bool gains =
        taps > 25 || (taps > 9 && outputs >= 1 << 19) || (size_of(job.src.info.type) == 2 && outputs >= 1 << 21);
    if (y.kernel_size < 3 || !gains)
        return would_be_slow("a small window, or few outputs");
    return std::nullopt;
}

void build_depthwise(Builder& builder, const Convolution& job) { launch_each_output(builder, job, plain_tile); }

void build_sliding_depthwise(Builder& builder, const Convolution& job) {
    launch_each_output(builder, job, sliding_tile);
}

std::shared_ptr<const Producer> depthwise_producer(Convolution job) {
    return std::make_shared<DepthwiseProducer>(std::move(job));
}

} // namespace cleat::detail
