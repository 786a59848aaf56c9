// The variant of the matrix product for a few rows on NVIDIA's tensor cores.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"
#include "kernels/gemm/matmul_pack.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/movement/copy.hpp"

namespace cleat::detail {
namespace {

constexpr std::int64_t gemv_columns = 16, gemv_rows = 16;

bool reads_rows_of_a(const MatMul& job) {
    return job.k() % 8 == 0 && is_vector_aligned(job.a.info, job.batch_rank() + 1, 8);
}

/// All shapes share the layout of constant weights, which the tiles of `wgmma` settle.
bool has_staged_weights(const Device& device, const MatMul& job) {
    return device.has_wgmma && can_arrange_in_stages(job);
}

MaybeRejection check_codes(const MatMul& job, const Blocks& blocks) {
    if (blocks.scales.info.type != job.a.info.type || (blocks.zero_points && is_float(blocks.zero_points.info.type)))
        return cannot("scales of another type than a, or zero points that are floats");
    if (blocks.bits == 8 ? job.a.info.type != DataType::f16 : blocks.block_size < 32)
        return cannot("codes of 8 bits for bf16, or blocks of under 16 bytes");
    if (job.k() % 8 != 0 || job.k() == 0)
        return cannot("a K that is not a multiple of 8");
    return job.m() > 4 * gemv_rows ? would_be_slow("more than 64 rows") : MaybeRejection{};
}

MaybeRejection check_floats(const Device& device, const MatMul& job) {
    const std::optional<Packing> packing = plan_packing(job);
    if (!have_one_format(job) || !packing)
        return cannot("factors of different formats, or an empty K");
    if (job.m() > gemv_rows / 2 || job.n() * job.k() < 1 << 18)
        return would_be_slow("more than 8 rows, or few weights");
    const bool reads_b = has_staged_weights(device, job) || !(packing->copies_b || packing->transposes_b);
    return reads_b && reads_rows_of_a(job) ? MaybeRejection{}
                                           : would_be_slow("factors that are not contiguous along K");
}

MaybeRejection check_gemv(const Device& device, const MatMul& job) {
    if (job.a.info.type == DataType::f32)
        return cannot("f32, under any math");
    const MaybeRejection rejection = job.blocks ? check_codes(job, *job.blocks) : check_floats(device, job);
    const bool can = !rejection || rejection->kind != Rejection::Kind::impossible;
    return can && !device.has_mma ? only_if_forced("the device has no such tensor cores") : rejection;
}

MatMul with_readable_factors(Builder& builder, MatMul job) {
    if (job.blocks) {
        if (!reads_rows_of_a(job))
            job.a = copied_to(builder, job.a, {job.a.info.shape, job.a.info.type});
        return job;
    }
    const bool is_staged = has_staged_weights(builder.device(), job);
    Packing packing = plan_packing(job).value();
    packing.copies_a = !reads_rows_of_a(job);
    packing.copies_b |= packing.transposes_b && !is_staged;
    job = with_packed_operands(builder, job, packing);
    if (is_staged)
        arrange_in_stages(builder, job);
    return job;
}

int env(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

void build_gemv(Builder& builder, const MatMul& plain) {
    const Device& device = builder.device();
    // With few work-groups, each needs more warps to keep enough loads in flight.
    const std::int64_t groups = plain.batches() * ceil_div(plain.n(), gemv_columns);
    const std::int64_t wanted = groups <= 2 * device.compute_units ? env("X_FEW", 512) : env("X_MANY", 256);
    const KernelConfig config{.cpu = false, .group_size = device.has_mma ? wanted : 64, .lanes = 4};
    const bool takes_producer =
        reads_rows_of_a(plain) && !getenv("X_APART") && shares_launch_with_producer(device, plain, config);
    const MatMul job = with_readable_factors(builder, takes_producer ? plain : with_producer_launched(builder, plain));

    const std::int64_t rows = job.m() <= gemv_rows / 2 ? gemv_rows / 2 : gemv_rows;
    ProgramSource program = config.program("gemm/matmul_gemv.cl");
    program.define("EMULATE_PTX", device.has_mma ? 0 : 1)
        .define("TILE_M", rows)
        .define("TILE_N", gemv_columns)
        .define("STEPS", env("X_STEPS", 2))
        .define("PREFETCHED_ROUNDS", takes_producer ? env("X_PF", 4) : env("X_PF0", 0))
        .define("MMA_K", 16)
        .define("MMA_TYPES", text("f32.{0}.{0}", to_string(job.a.info.type)))
        .define("A_TRANSPOSED", 0)
        .define("B_TRANSPOSED", 0);
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_gemv", {rows, gemv_columns});
}

} // namespace

Family<MatMul> gemv_family() { return {"mma-gemv", build_gemv, check_gemv}; }

} // namespace cleat::detail
