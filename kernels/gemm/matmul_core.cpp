#include "kernels/gemm/matmul_core.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/movement/copy.hpp"

namespace cleat::detail {
// Every device allows 1024 bytes of arguments. A tensor takes 16.
static_assert(sizeof(MatMulArgs) + std::size_t{16} * (8 + FUSED_OPERANDS) <= 1024);

namespace {

Dims k_axes_of_b(const MatMul& job) { return axes_up_to(job.b.info.rank() - 1, axes_up_to(job.batch_rank())); }

ResultLayout result_layout(const View& view, const KernelConfig& config) {
    if (!view)
        return {};
    const std::size_t last = view.info.rank() - 1;
    return {1, to_uint(view.info.strides[last - 1]), config.lane_stride(view.info, last)};
}

RowGaps row_gaps(const std::optional<PixelGaps>& gaps) {
    if (!gaps)
        return {};
    return {fast_divisor(gaps->width), fast_divisor(gaps->height), to_uint(gaps->after_line),
            to_uint(gaps->after_image)};
}

EpilogueArgs bind_epilogue(ProgramSource& program, KernelCall& call, const MatMul& job, const KernelConfig& config) {
    program.define("C_TYPE", to_string((job.c ? job.c : job.dst).info.type))
        .define("DST_HAS_GAPS", job.dst_gaps ? 1 : 0);
    if (job.c && !is_float(job.c.info.type))
        program.define("HAS_INTEGER_C", 1);
    return {
        .m = to_int(job.m()),
        .n = to_int(job.n()),
        .alpha = job.alpha,
        .beta = job.beta,
        .stage = job.stage.bind(program, call, config, {job.a, job.b, job.bias, job.dst, job.dst.info.rank() - 1}),
        .bias = result_layout(job.bias, config),
        .multipliers = result_layout(job.stage.multipliers, config),
        .c = result_layout(job.c, config),
        .dst = result_layout(job.dst, config),
        .dst_gaps = row_gaps(job.dst_gaps),
    };
}

OffsetCalculator batch_offsets(const MatMul& job) {
    if (job.batches() == 1)
        return {};
    return offset_calculator({job.a.info, job.b.info, (job.c ? job.c : job.dst).info, job.dst.info},
                             axes_up_to(job.batch_rank()));
}

Im2colLayout im2col_layout(const MatMul& job) {
    if (!job.window)
        return {};
    const auto [y, x] = *job.window;
    const View images = job.a.as(select_axes(job.a.info, axes_up_to(job.a.info.rank(), axes_up_to(job.batch_rank()))));
    return {y,
            x,
            image_strides(images),
            fast_divisor(y.output),
            fast_divisor(x.output),
            fast_divisor(x.kernel_size),
            fast_divisor(images.info.shape[1])};
}

void launch_tiles(Builder& builder, const MatMul& job, const KernelConfig& config, ProgramSource program,
                  std::string_view kernel, const Tiling& tiling, std::int64_t split_stride) {
    const std::size_t first = job.batch_rank();
    const TensorInfo& a = job.a.info;
    const TensorInfo& b = job.b.info;
    const std::int64_t tiles_m = ceil_div(job.m(), tiling.m);
    const std::int64_t tiles_n = ceil_div(job.n(), tiling.n);
    const std::int64_t group_m = std::min(tiling.group_m, tiles_m);
    const std::int64_t splits = tiling.k == 0 ? 1 : ceil_div(job.k(), tiling.k);
    const std::int64_t tiles = job.batches() * tiles_m * tiles_n * splits;
    KernelCall call{kernel, std::min(tiles, tiling.max_groups), {job.a}, {job.dst}};
    for (const MatMul* product : {&job, job.gate.get()}) {
        if (product != nullptr)
            call.reads.push_back(product->b);
        if (product != nullptr && product->blocks)
            call.reads.insert(call.reads.end(), {product->blocks->scales, product->blocks->zero_points});
    }
    call.reads.insert(call.reads.end(), {job.bias, job.stage.multipliers, job.c});
    program.define("A_IS_IM2COL", job.window ? 1 : 0)
        .define("B_STAGE_K", job.b_stage_k)
        .define("B_INTERLEAVED", job.b_is_interleaved ? 1 : 0);
    if (job.phases.shift())
        program.define("PHASES_ACROSS", job.phases.x.count)
            .define("SHIFT_Y", job.phases.y.shift)
            .define("SHIFT_X", job.phases.x.shift);
    if (job.blocks)
        job.blocks->define(program);
    if (splits > 1 && split_stride == 0) {
        program.define("SUMS_SPLITS", 1);
        const std::int64_t sums = std::max(tiling.m * tiling.n, config.group_size * config.lanes);
        call.writes.insert(call.writes.end(), {builder.scratch({{tiles, sums}, DataType::f32}), job.stage.counters});
    } else if (tiling.has_one_program && job.stage.counters && split_stride == 0) {
        program.define("SUMS_SPLITS", 1);
        call.writes.insert(call.writes.end(), 2, {});
    }
    if (tiling.tensor_maps)
        call.writes.push_back(tiling.tensor_maps);
    const MatMulArgs args{
        .k = to_int(job.k()),
        .a = {to_int(job.m()), to_uint(a.strides[first]), to_uint(a.strides[first + 1]), a.quantization.zero_point()},
        .b = {to_int(b.shape[first + 1]), to_uint(b.strides[first + 1]), to_uint(b.strides[first]),
              b.quantization.zero_point()},
        .tiles = to_uint(tiles),
        .tile_m = to_int(tiling.m),
        .tile_n = to_int(tiling.n),
        .group_m = to_uint(group_m),
        .matrix_tiles = fast_divisor(tiles_m * tiles_n),
        .group_tiles = fast_divisor(group_m * tiles_n),
        .splits = fast_divisor(splits),
        .split_k = to_int(tiling.k == 0 ? job.k() : tiling.k),
        .split_stride = to_uint(split_stride),
        .batch = batch_offsets(job),
        .image = im2col_layout(job),
        .epilogue = bind_epilogue(program, call, job, config),
    };
    if (job.gate) {
        program.define("GATE_OPERAND", static_cast<std::int64_t>(builder.fusion().gate_operand));
        call.operands.at(builder.fusion().gate_operand) = {};
    }
    launch_with_producer(builder, job, config, std::move(program), std::move(call), args);
}

void launch_split_sum(Builder& builder, const MatMul& job, const View& partials) {
    const KernelConfig config = KernelConfig::of(builder, sizeof(float));
    const std::int64_t count = partials.info.strides[0] / config.lanes;
    ProgramSource program = config.program("gemm/matmul_split_sum.cl");
    KernelCall call{
        "matmul_split_sum", config.groups_for(count), {partials, job.bias, job.stage.multipliers, job.c}, {job.dst}};
    const SplitSumArgs args{
        .count = to_uint(count),
        .vectors = fast_divisor(ceil_div(job.n(), config.lanes)),
        .rows = fast_divisor(job.m()),
        .splits = to_int(partials.info.shape[0]),
        .batch = batch_offsets(job),
        .epilogue = bind_epilogue(program, call, job, config),
    };
    builder.launch(program, call, args);
}

View pack_in_panels(Builder& builder, const MatMul& job, std::int64_t width) {
    const std::size_t batch_rank = job.batch_rank();
    const std::size_t last = job.b.info.rank() - 1;
    const View packed = builder.scratch(layout_of_copy(
        job, job.b, followed_by(job.b.info.shape, batch_rank, {ceil_div(job.n(), width), job.k(), width})));
    const TensorInfo& layout = packed.info;
    Dims shape = job.b.info.shape;
    std::copy_n(layout.shape.begin(), batch_rank, shape.begin());
    const std::int64_t panel_stride = job.k() * width;

    // Both sides as [batch..., K..., panel, column in the panel].
    const Dims k_strides = TensorInfo{followed_by(shape, last, {width}), layout.type}.strides;
    Dims to = followed_by(k_strides, last, {panel_stride, 1});
    std::copy_n(layout.strides.begin(), batch_rank, to.begin());
    const std::int64_t column_stride = job.b.info.strides[last];
    const Dims from = followed_by(job.b.info.strides, last, {width * column_stride, column_stride});
    const auto copy_panels = [&](std::int64_t first, std::int64_t count, std::int64_t columns) {
        const Dims part = followed_by(shape, last, {count, columns});
        launch_copy(builder, job.b.restrided(part, from, first * from[last]),
                    packed.restrided(part, to, first * panel_stride));
    };

    const std::int64_t whole = job.n() / width;
    const std::int64_t rest = job.n() % width;
    copy_panels(0, whole, width);
    if (rest > 0) {
        copy_panels(whole, 1, rest);
        const Dims padding = followed_by(shape, last, {1, width - rest});
        launch_fill(builder, packed.restrided(padding, to, whole * panel_stride + rest), 0);
    }

    const View first_panel = packed.restrided(followed_by(shape, batch_rank, {job.k(), width}),
                                              followed_by(layout.strides, batch_rank, {width, 1}));
    return first_panel.as(broadcast_to(first_panel.info, followed_by(job.b.info.shape, batch_rank, {job.k(), width})));
}

} // namespace

std::int64_t MatMul::k() const {
    if (blocks)
        return a.info.shape.back();
    std::int64_t product = 1;
    for (std::size_t axis = batch_rank(); axis + 1 < b.info.rank(); ++axis)
        product = saturating_mul_add(product, b.info.shape[axis]);
    return product;
}

MaybeRejection check_skinny(const Device& /*device*/, const MatMul& job) {
    return job.m() > skinny_rows ? cannot("more than 4 rows") : MaybeRejection{};
}

std::optional<View> flat_b(const MatMul& job) {
    const TensorInfo& b = job.b.info;
    const std::optional<std::int64_t> k_stride = merged_stride(b, k_axes_of_b(job));
    if (!k_stride)
        return std::nullopt;
    return job.b.restrided(followed_by(b.shape, job.batch_rank(), {job.k(), job.n()}),
                           followed_by(b.strides, job.batch_rank(), {*k_stride, b.strides.back()}));
}

TensorInfo layout_of_copy(const MatMul& job, const View& operand, Dims shape) {
    for (std::size_t axis = 0; axis < job.batch_rank(); ++axis)
        if (operand.info.strides[axis] == 0)
            shape[axis] = 1;
    TensorInfo layout{std::move(shape), operand.info.type};
    layout.quantization = operand.info.quantization;
    layout.constant = operand.info.constant;
    return layout;
}

View packed_b(Builder& builder, const MatMul& job, std::int64_t width) {
    return builder.memoized(job.b, width, [&] { return pack_in_panels(builder, job, width); });
}

bool is_row_major(const TensorInfo& matrix) {
    const std::size_t last = matrix.rank() - 1;
    return matrix.shape[last - 1] == 1 || (matrix.shape[last] > 1 && matrix.strides[last] <= matrix.strides[last - 1]);
}

bool sums_splits_in_launch(const MatMul& job, std::int64_t tile_m, std::int64_t tile_n) {
    const View& counters = job.stage.counters;
    return counters &&
           job.batches() * ceil_div(job.m(), tile_m) * ceil_div(job.n(), tile_n) <= counters.info.elements();
}

std::int64_t k_per_split(const MatMul& job, std::int64_t k) {
    const bool requantizes = !is_float(job.dst.info.type) && job.dst.info.type != DataType::s32;
    return requantizes && (k == 0 || k > longest_integer_sum) ? longest_integer_sum : k;
}

void launch_matmul_kernel(Builder& builder, const MatMul& job, const KernelConfig& config, ProgramSource program,
                          std::string_view kernel, Tiling tiling) {
    tiling.k = k_per_split(job, tiling.k);
    if (tiling.k >= job.k())
        tiling.k = 0;
    if (tiling.k == 0 || sums_splits_in_launch(job, tiling.m, tiling.n))
        return launch_tiles(builder, job, config, std::move(program), kernel, tiling, 0);

    // Rows are padded to whole vectors, and the products fill the padding too.
    const std::int64_t columns = round_up(job.n(), KernelConfig::of(builder, sizeof(float)).lanes);
    const DataType type = is_float(job.a.info.type) ? DataType::f32 : DataType::s32;
    const TensorInfo part{followed_by(job.dst.info.shape, job.batch_rank() + 1, {columns}), type};
    const View partials = builder.scratch({{ceil_div(job.k(), tiling.k), part.elements()}, type});
    MatMul products{.a = job.a,
                    .b = job.b,
                    .dst = partials.as(part),
                    .window = job.window,
                    .phases = job.phases,
                    .b_stage_k = job.b_stage_k,
                    .b_is_interleaved = job.b_is_interleaved,
                    .blocks = job.blocks};
    products.stage.requantization.lowest = std::numeric_limits<int>::min();
    launch_tiles(builder, products, config, std::move(program), kernel, tiling, part.elements());
    launch_split_sum(builder, job, partials);
}

} // namespace cleat::detail
