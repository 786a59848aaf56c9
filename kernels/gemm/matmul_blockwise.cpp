#include "kernels/gemm/matmul_blockwise.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/movement/copy.hpp"

namespace cleat::detail {
namespace {

/// So many weights are dequantized at a time.
constexpr std::int64_t most_dequantized = 1 << 24;

/// `[N, K]` as the B of each batch item.
View as_b(const MatMul& job, const View& rows) {
    const TensorInfo b = transposed(rows.info);
    return rows.as(broadcast_to(b, followed_by(job.dst.info.shape, job.batch_rank(), b.shape)));
}

/// A where it lies, or else a dense copy that is padded with zeros.
View in_whole_blocks(Builder& builder, const MatMul& job, const KernelConfig& config) {
    const std::size_t last = job.a.info.rank() - 1;
    const std::int64_t padded = round_up(job.k(), job.blocks.value().block_size);
    if (padded == job.k() && config.lane_stride(job.a.info, last).dense != 0)
        return job.a;
    const View copy = builder.scratch({followed_by(job.a.info.shape, last, {padded}), job.a.info.type});
    launch_copy(builder, job.a, copy.slice(last, 0, job.k()));
    launch_fill(builder, copy.slice(last, job.k(), padded - job.k()), 0);
    return copy;
}

/// Each few rows read the weights again, which soon takes longer than to dequantize them.
MaybeRejection check_few_rows(const Device& /*device*/, const MatMul& job) {
    return job.m() > 2 * skinny_rows ? would_be_slow("more than 8 rows") : MaybeRejection{};
}

bool suits_packed_halves(const MatMul& job) {
    return job.a.info.type == DataType::f16 && job.blocks.value().bits == 4 && !check_codes_for_tensor_cores(job) &&
           is_vector_aligned(job.a.info, job.a.info.rank() - 1, 8);
}

std::int64_t rows_at_once(const MatMul& job) { return job.m() == 1 ? 1 : skinny_rows; }

void build_few_rows_gpu(Builder& builder, const MatMul& given) {
    MatMul job = with_producer_launched(builder, given);
    const KernelConfig config{
        .cpu = false, .group_size = std::min<std::int64_t>(largest_group(builder.device()), 128), .lanes = 4};
    const std::int64_t team = std::min<std::int64_t>(config.group_size, 32), rows = rows_at_once(job);
    job.a = in_whole_blocks(builder, job, config);
    ProgramSource program = config.program("gemm/matmul_blockwise.cl");
    program.define("ROWS", rows)
        .define("TEAM", team)
        .define("PACKED_HALVES", builder.device().has_fp16 && suits_packed_halves(job) ? 1 : 0);
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_blockwise",
                         {rows, config.group_size / team * config.lanes});
}

void build_few_rows_cpu(Builder& builder, const MatMul& given) {
    constexpr std::int64_t columns = 32;
    MatMul job = with_producer_launched(builder, given);
    const Blocking& blocking = builder.device().cpu->blocking;
    const std::int64_t block_size = job.blocks.value().block_size, rows = rows_at_once(job);
    const std::int64_t block_bytes = block_size * job.blocks.value().bits / 8;
    const KernelConfig config{.cpu = true, .group_size = 1, .lanes = std::min(blocking.lanes, block_bytes)};
    job.a = in_whole_blocks(builder, job, config);
    ProgramSource program = config.program("gemm/matmul_blockwise_cpu.cl");
    program.define("ROWS", rows)
        .define("LANE_TYPE", block_bytes > config.lanes ? "ushort" : "uchar") // A vector has one scale.
        .define("NR", rows == 1 ? 2 : 1)
        .define("BLOCK_N", columns)
        .define("BLOCK_K", round_up(64 * blocking.kc / rows, block_size));
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_blockwise_cpu", {rows, columns});
}

void build_dequantized(Builder& builder, const MatMul& given) {
    const MatMul job = with_producer_launched(builder, given);
    const std::int64_t most = std::max<std::int64_t>(most_dequantized / std::max<std::int64_t>(job.k(), 1), 1);
    const std::int64_t step = std::min(round_up(ceil_div(job.n(), ceil_div(job.n(), most)), 256), job.n());
    const View weights = builder.scratch({{step, job.k()}, job.a.info.type});
    for (std::int64_t first = 0; first < job.n(); first += step) {
        const std::int64_t count = std::min(step, job.n() - first);
        launch_dequantize(builder, job.blocks.value().rows(first, count), {}, weights.slice(0, 0, count));
        MatMul part = job;
        part.blocks.reset();
        part.b = as_b(job, weights.slice(0, 0, count));
        for (View* columns : {&part.bias, &part.c, &part.dst})
            if (*columns)
                *columns = columns->slice(columns->info.rank() - 1, first, count);
        build_best(builder, matmul_variants(), part);
    }
}

} // namespace

MaybeRejection check_codes_for_tensor_cores(const MatMul& job) {
    const Blocks& blocks = job.blocks.value();
    const DataType type = job.a.info.type;
    if (type == DataType::f32)
        return cannot("f32, under any math");
    if (blocks.scales.info.type != type || (blocks.zero_points && is_float(blocks.zero_points.info.type)))
        return cannot("scales of another type than a, or zero points that are floats");
    if (blocks.bits == 8 ? type != DataType::f16 : blocks.block_size < 32)
        return cannot("codes of 8 bits for bf16, or blocks of under 16 bytes");
    return job.k() % 8 != 0 || job.k() == 0 ? cannot("a K that is not a multiple of 8") : MaybeRejection{};
}

const Variants<MatMul>& blockwise_matmul_variants() {
    static const Variants<MatMul> all{gemv_family(),
                                      blockwise_tensor_family(),
                                      {"gpu-skinny", build_few_rows_gpu, check_few_rows},
                                      {"cpu-skinny", build_few_rows_cpu, check_few_rows},
                                      {"gpu-dequantized", build_dequantized},
                                      {"cpu-dequantized", build_dequantized}};
    return all;
}

MatMul with_blocks(MatMul job, const Blocks& weights) {
    const Dims& shape = weights.codes.info.shape;
    job.b = as_b(job, weights.codes.restrided({shape[0], shape[1] * shape[2]}, {shape[1] * shape[2], 1}));
    job.blocks = weights;
    return job;
}

} // namespace cleat::detail
