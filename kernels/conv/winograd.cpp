#include "kernels/conv/winograd.hpp"

#include "cl_kernels/args/winograd.h"
#include "helpers/arithmetic.hpp"
#include "kernels/arguments.hpp"
#include "kernels/gemm/matmul.hpp"

#include <algorithm>
#include <array>

namespace cleat::detail {
namespace {

/// Of the members of the family.
constexpr std::array<std::int64_t, 2> tile_sides{2, 4};

/// Of the device itself, whichever target the variant is for.
struct WinogradCosts : WinogradProfile {
    static WinogradCosts of(const Device& device) {
        const auto units = static_cast<double>(device.compute_units);
        return device.kind == Device::Kind::cpu ? WinogradCosts{device.cpu->winograd, device.cpu->costs, units}
                                                : WinogradCosts{device.gpu->winograd, device.gpu->costs, units};
    }

    [[nodiscard]] double time_of(double launches, double macs) const {
        return launches * costs.enqueue + costs.of_macs(macs / units);
    }
    [[nodiscard]] double product_macs(std::int64_t m, std::int64_t n, std::int64_t k) const {
        const auto results = static_cast<double>(round_up(m, rows)) * static_cast<double>(round_up(n, columns));
        return results * (static_cast<double>(k) + sum) + weight * static_cast<double>(n * k);
    }

    Costs costs;
    double units;
};

/// A convolution cut into square tiles of outputs, which are taken in passes to bound the workspace.
struct Tiles {
    std::int64_t side;
    std::int64_t inputs, outputs;
    std::int64_t down, across, count;
    std::int64_t per_pass;

    Tiles(const Convolution& job, std::int64_t tile_side, const WinogradCosts& costs)
        : side{tile_side}, inputs{job.src.info.shape[1]}, outputs{job.dst.info.shape[1]} {
        const Dims& out = job.dst.info.shape;
        down = ceil_div(out[2], side);
        across = ceil_div(out[3], side);
        count = out[0] * down * across;
        // Each pass reads all the weights, so it takes enough tiles to make that worth while.
        const std::int64_t tile_bytes = points() * (inputs + outputs) * std::int64_t{sizeof(float)};
        const std::int64_t most = std::max<std::int64_t>(costs.pass_bytes / tile_bytes, 192);
        per_pass = std::min(count, round_up(ceil_div(count, ceil_div(count, most)), costs.rows));
    }

    [[nodiscard]] std::int64_t points() const { return (side + 2) * (side + 2); }
};

double winograd_time(const Convolution& job, const Tiles& tiles, const WinogradCosts& costs) {
    const auto points = static_cast<double>(tiles.points());
    // Each transformed value is written once, and read once outside the products, which hide their own traffic.
    double values = static_cast<double>(tiles.count * (tiles.inputs + tiles.outputs)) *
                    (points + static_cast<double>(tiles.side * tiles.side));
    if (tiles.inputs % 4 != 0 || tiles.outputs % 4 != 0) // No vectors.
        values *= 4;
    const double pass = costs.time_of(3, points * costs.product_macs(tiles.per_pass, tiles.outputs, tiles.inputs));
    const double weights =
        costs.time_of(1, 4 * costs.weight * points * static_cast<double>(tiles.inputs * tiles.outputs));
    return costs.time_of(0, costs.element * values) +
           static_cast<double>(ceil_div(tiles.count, tiles.per_pass)) * pass +
           (job.weights.info.constant ? 0 : weights);
}

double direct_time(const Convolution& job, const WinogradCosts& costs) {
    const Dims& out = job.dst.info.shape;
    return costs.time_of(1, costs.product_macs(out[0] * out[2] * out[3], out[1], 9 * job.src.info.shape[1]));
}

bool is_plain_3(const WindowAxis& axis) { return axis.kernel_size == 3 && axis.stride == 1 && axis.dilation == 1; }

/// Without the inputs that no window reaches, which the last tile would otherwise mix into its outputs.
WindowAxis cropped(WindowAxis axis) {
    axis.input = to_int(std::clamp<std::int64_t>(std::int64_t{axis.output} + 2 - axis.pad_before, 0, axis.input));
    return axis;
}

KernelConfig transform_config(const Builder& builder, const Convolution& job) {
    KernelConfig config = KernelConfig::of(builder, sizeof(float));
    if (!config.cpu) { // A work-item holds up to 36 vectors, so wider ones would leave room for few work-items.
        config.lanes = 2;
        config.group_size = std::min<std::int64_t>(config.group_size, 128);
    }
    return config.narrowed_to_fit({job.src, for_every_batch(job.bias), job.residual, job.dst}, 1);
}

/// Of `[point, row, channel]`.
PointMatrices point_matrices(const View& view, const KernelConfig& config) {
    const TensorInfo& info = view.info;
    const std::int64_t vectors = info.shape[2] / config.lanes;
    return {to_uint(info.shape[1] * vectors), fast_divisor(vectors), to_uint(info.strides[0]),
            to_uint(info.strides[1])};
}

std::vector<Estimate> evaluate_winograd(const Device& device, const Convolution& job) {
    const auto none_can = [](std::string_view reason) {
        return std::vector(tile_sides.size(), Estimate{cannot(reason)});
    };
    if (job.math != Math::winograd)
        return none_can("math is not winograd");
    for (const View* view : {&job.src, &job.weights, &job.bias, &job.residual, &job.dst})
        if (*view && view->info.type != DataType::f32)
            return none_can("a type other than f32");
    if (!is_plain_3(job.window.y) || !is_plain_3(job.window.x) || job.groups != 1)
        return none_can("anything but a 3x3 kernel with no strides, dilations or groups");
    if (job.src.info.elements() == 0 || job.dst.info.elements() == 0)
        return none_can("an empty image");

    // The margins keep the more accurate way where the gain is small: the direct product, and then the small tile.
    const WinogradCosts costs = WinogradCosts::of(device);
    const double small = winograd_time(job, {job, tile_sides[0], costs}, costs);
    const double large = winograd_time(job, {job, tile_sides[1], costs}, costs);
    const double small_with_margin = 0.95 * small;
    MaybeRejection rejection;
    if ((large < small_with_margin ? large : small) > 0.9 * direct_time(job, costs))
        rejection = would_be_slow("the transforms would cost what they save");
    return {{rejection, small_with_margin}, {rejection, large}};
}

void build_winograd(Builder& builder, const Convolution& job, std::size_t member) {
    const Tiles tiles{job, tile_sides[member], WinogradCosts::of(builder.device())};
    const KernelConfig config = transform_config(builder, job);
    const auto bind = [&](const OutputStage& stage) {
        std::tuple bound{config.program("conv/winograd.cl").define("TILE", tiles.side), KernelCall{},
                         OutputStageArgs{}};
        auto& [program, call, args] = bound;
        args = stage.bind(program, call, config, {job.src, job.weights, job.bias, job.dst, 1});
        return bound;
    };
    // The first two transforms share the last one's program, unless that has operands of its own.
    const auto last = bind(job.stage);
    const auto others = job.stage.epilogue.expression.operands.empty() ? last : bind({});
    const auto transform = [&](std::string_view kernel, std::vector<View> reads, const View& dst, const auto& args) {
        const auto& [program, call, stage] = dst == job.dst ? last : others;
        builder.launch(program, {kernel, config.groups_for(args.points.count), std::move(reads), {dst}, call.operands},
                       args);
    };

    TensorInfo weights_layout{{tiles.points(), tiles.inputs, tiles.outputs}, DataType::f32};
    weights_layout.constant = job.weights.info.constant;
    const View weights = builder.scratch(weights_layout);
    transform("winograd_weights", {job.weights}, weights,
              WinogradWeightsArgs{point_matrices(weights, config), image_strides(job.weights)});

    const View all_inputs = builder.scratch({{tiles.points(), tiles.per_pass, tiles.inputs}, DataType::f32});
    const View all_products = builder.scratch({{tiles.points(), tiles.per_pass, tiles.outputs}, DataType::f32});
    for (std::int64_t first = 0; first < tiles.count; first += tiles.per_pass) {
        const std::int64_t count = std::min(tiles.per_pass, tiles.count - first);
        const View inputs = all_inputs.slice(1, 0, count), products = all_products.slice(1, 0, count);
        const TileRun run{to_uint(first), fast_divisor(tiles.down), fast_divisor(tiles.across), cropped(job.window.y),
                          cropped(job.window.x)};
        transform("winograd_input", {job.src}, inputs,
                  WinogradInputArgs{point_matrices(inputs, config), run, image_strides(job.src)});
        launch_matmul(builder, {.a = inputs, .b = weights, .dst = products});
        transform("winograd_output", {products, job.bias, job.residual}, job.dst,
                  WinogradOutputArgs{
                      .points = point_matrices(products, config),
                      .tiles = run,
                      .residual = image_strides(job.residual),
                      .dst = image_strides(job.dst),
                      .bias_stride = job.bias ? to_uint(job.bias.info.strides[0]) : 0,
                      .has_bias = job.bias ? 1 : 0,
                      .has_residual = job.residual ? 1 : 0,
                      .stage = std::get<OutputStageArgs>(last),
                  });
    }
}

} // namespace

Family<Convolution> winograd_family(std::string_view name) {
    return {forms_of(name, tile_sides.size()), build_winograd, evaluate_winograd};
}

} // namespace cleat::detail
