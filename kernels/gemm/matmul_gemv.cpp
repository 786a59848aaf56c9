// The variant of the matrix product for a few rows on NVIDIA's tensor cores.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_blockwise.hpp"
#include "kernels/gemm/matmul_pack.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/mma.hpp"
#include "kernels/movement/copy.hpp"

#include <bit>

namespace cleat::detail {
namespace {

constexpr std::int64_t gemv_columns = 16, gemv_rows = 16;

bool reads_rows_of_a(const MatMul& job) {
    return job.k() % 8 == 0 && is_vector_aligned(job.a.info, job.batch_rank() + 1, 8);
}

/// All shapes share the layout of constant weights, which the tiles of `wgmma` settle.
bool has_staged_weights(const Device& device, const MatMul& job) { return device.has_wgmma && stages_its_weights(job); }

MaybeRejection check_codes(const Device& device, const MatMul& job) {
    if (const MaybeRejection rejection = check_codes_for_tensor_cores(job))
        return rejection;
    return job.m() > (device.has_tensor_maps ? 2 : 4) * gemv_rows ? would_be_slow("many rows") : MaybeRejection{};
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
    const MaybeRejection rejection = job.blocks ? check_codes(device, job) : check_floats(device, job);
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

struct GemvTile {
    std::int64_t rows, columns, fragments, steps, warps;
};

GemvTile gemv_tile(const Device& device, const MatMul& job) {
    const std::int64_t rows = job.m() <= gemv_rows / 2 ? gemv_rows / 2 : gemv_rows, matrices = job.gate ? 2 : 1;
    const std::int64_t all_fragments = job.batches() * ceil_div(job.n() * matrices, gemv_columns);
    // Each work-group reads all of A, so with several rows it takes more lines, while nearly every unit has work.
    const std::int64_t busy_units = device.compute_units - device.compute_units / 8;
    const std::int64_t fragments =
        job.m() > 2 ? std::bit_floor(to_uint(std::clamp<std::int64_t>(all_fragments / busy_units, 1, 4))) : 1;
    // Codes take more arithmetic, which more work-groups at once hide better than more loads in flight.
    const std::int64_t steps = job.blocks ? 1 : 4 / fragments;
    const std::int64_t turns = ceil_div(job.k(), steps * 512 / (job.blocks ? job.blocks->bits : 16));
    // Enough to fill the units, as far as their registers go. Each warp has partial sums in local memory.
    const std::int64_t filling =
        std::bit_floor(to_uint((job.blocks ? 32 : 16) * device.compute_units * fragments / all_fragments));
    const std::int64_t most_warps = !device.has_mma ? 2 : std::clamp<std::int64_t>(filling, 4, fragments == 1 ? 16 : 8);
    const std::int64_t columns = fragments * gemv_columns / matrices;
    // The epilogue has a work-item for each vector.
    const std::int64_t warps =
        std::max(std::clamp<std::int64_t>(std::bit_floor(to_uint(turns)), 2, most_warps), rows * columns / 4 / 32);
    return {rows, columns, fragments, steps, warps};
}

void build_gemv(Builder& builder, const MatMul& plain) {
    const Device& device = builder.device();
    const auto [rows, columns, fragments, steps, warps] = gemv_tile(device, plain);
    const KernelConfig config{.cpu = false, .group_size = 32 * warps, .lanes = 4};
    const bool takes_producer = reads_rows_of_a(plain) && shares_launch_with_producer(device, plain, config);
    MatMul job = with_readable_factors(builder, takes_producer ? plain : with_producer_launched(builder, plain));
    if (job.gate)
        job.gate = std::make_shared<const MatMul>(with_readable_factors(builder, *job.gate));

    ProgramSource program = config.program("gemm/tensor/matmul_gemv.cl");
    define_mma(program, job.a.info.type, !device.has_mma)
        .define("TILE_M", rows)
        .define("TILE_N", columns)
        .define("STEPS", steps)
        .define("FRAGMENTS", fragments);
    program.registers = job.blocks ? 64 : 128;
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_gemv", {rows, columns});
}

} // namespace

bool try_gated_gemv(Builder& builder, const MatMul& job) {
    const Variant* const forced = builder.forced_variant();
    const MaybeRejection rejection = check_gemv(builder.device(), job);
    const bool is_wanted = forced == nullptr ? !rejection
                                             : forced == &find_variant("mma-gemv") &&
                                                   !(rejection && rejection->kind == Rejection::Kind::impossible);
    static const Variants<MatMul> alone{gemv_family()};
    return is_wanted && job.batches() == 1 && reads_rows_of_a(job) &&
           !builder.attempt([&] { build_best(builder, alone, job); });
}

Family<MatMul> gemv_family() { return {"mma-gemv", build_gemv, check_gemv}; }

} // namespace cleat::detail
