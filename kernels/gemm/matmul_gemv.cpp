// The variant of the matrix product for a few rows on NVIDIA's tensor cores.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_blockwise.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/gemm/tensor/matmul_pack.hpp"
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
    // With more than 8 rows, it beats only tiles that are too few to fill the device.
    const bool is_narrow = job.batches() * job.n() * (job.gate ? 2 : 1) <= std::int64_t{64} * device.compute_units;
    if (job.m() > (is_narrow ? gemv_rows : gemv_rows / 2) || job.n() * job.k() < 1 << 18)
        return would_be_slow("many rows, or few weights");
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

std::int64_t turns_of(const MatMul& job, std::int64_t steps) {
    return ceil_div(job.k(), steps * 512 / (job.blocks ? job.blocks->bits : 16));
}

std::int64_t registers_of(const MatMul& job) { return job.blocks ? 64 : 128; }

struct GemvTile {
    std::int64_t rows, fragments, steps, warps;

    [[nodiscard]] std::int64_t columns(const MatMul& job) const {
        return fragments * gemv_columns / (job.gate ? 2 : 1);
    }
    [[nodiscard]] KernelConfig config() const { return {.cpu = false, .group_size = 32 * warps, .lanes = 4}; }
};

GemvTile tile_for_rows(const Device& device, const MatMul& job) {
    const std::int64_t rows = job.m() <= gemv_rows / 2 ? gemv_rows / 2 : gemv_rows, matrices = job.gate ? 2 : 1;
    const std::int64_t all_fragments = job.batches() * ceil_div(job.n() * matrices, gemv_columns);
    // Each work-group reads all of A, so with several rows it takes more lines, while nearly every unit has work.
    const std::int64_t busy_units = device.compute_units - device.compute_units / 8;
    const std::int64_t fragments =
        job.m() > 2 ? std::bit_floor(to_uint(std::clamp<std::int64_t>(all_fragments / busy_units, 1, 4))) : 1;
    // Codes take more arithmetic, which more work-groups at once hide better than more loads in flight.
    const std::int64_t steps = job.blocks ? 1 : 4 / fragments;
    // Enough to fill the units, as far as their registers go. Each warp has partial sums in local memory.
    const std::int64_t filling =
        std::bit_floor(to_uint((job.blocks ? 32 : 16 * fragments) * device.compute_units / all_fragments));
    const std::int64_t most_warps = !device.has_mma ? 2 : std::clamp<std::int64_t>(filling, 4, fragments == 1 ? 16 : 8);
    return {rows, fragments, steps,
            std::clamp<std::int64_t>(std::bit_floor(to_uint(turns_of(job, steps))), 2, most_warps)};
}

/// Of the row, in local memory.
constexpr std::int64_t most_k_per_warp = 1024;

/// In a megakernel the next product loads while one ends, and all the parts should have work-groups of one size.
/// Elsewhere a unit's other work-groups must do that.
bool runs_alone(const MatMul& job) { return !job.blocks && !job.stage.counters && job.k() <= 8 * most_k_per_warp; }

/// With that many, the card balances the units better than equal shares do.
bool takes_group_for_each_tile(const Device& device, const MatMul& job) {
    return runs_alone(job) && job.n() > 6 * gemv_columns * device.compute_units;
}

GemvTile tile_for_one_row(const Device& device, const MatMul& job) {
    const std::int64_t steps = job.blocks ? 1 : takes_group_for_each_tile(device, job) ? 2 : 4;
    const std::int64_t most_warps = !device.has_mma ? 2 : runs_alone(job) ? 8 : 16;
    return {1, 1, steps, std::clamp<std::int64_t>(std::bit_ceil(to_uint(turns_of(job, steps))), 2, most_warps)};
}

/// Its producer has been launched, unless it can share the launch.
MatMul prepared_for(Builder& builder, const MatMul& plain, const GemvTile& tile) {
    const bool takes_producer =
        reads_rows_of_a(plain) && shares_launch_with_producer(builder.device(), plain, tile.config());
    MatMul job = with_readable_factors(builder, takes_producer ? plain : with_producer_launched(builder, plain));
    if (job.gate)
        job.gate = std::make_shared<const MatMul>(with_readable_factors(builder, *job.gate));
    return job;
}

ProgramSource gemv_program(const Device& device, const MatMul& job, const GemvTile& tile, std::string_view file) {
    ProgramSource program = tile.config().program(file);
    define_mma(program, job.a.info.type, !device.has_mma)
        .define("TILE_M", tile.rows)
        .define("TILE_N", tile.columns(job))
        .define("STEPS", tile.steps)
        .define("FRAGMENTS", tile.fragments);
    program.registers = registers_of(job);
    return program;
}

bool has_constant_weights(const MatMul& job) {
    const auto is_constant = [](const View& view) { return !view || view.info.constant; };
    return is_constant(job.b) &&
           (!job.blocks || (is_constant(job.blocks->scales) && is_constant(job.blocks->zero_points))) &&
           (!job.gate || has_constant_weights(*job.gate));
}

void build_one_row(Builder& builder, const MatMul& plain, const GemvTile& tile) {
    constexpr std::int64_t own_tiles = 8;
    const Device& device = builder.device();
    MatMul job = prepared_for(builder, plain, tile);
    if (const auto repeated = job.producer ? job.producer->repeated(job) : nullptr)
        job.producer = repeated;
    ProgramSource program = gemv_program(device, job, tile, "gemm/tensor/matmul_gemv_row.cl");
    program.define("MOST_K", most_k_per_warp * tile.warps)
        .define("OWN_TILES", own_tiles)
        .define("CONSTANT_WEIGHTS", has_constant_weights(job) ? 1 : 0);
    program.is_persistent = true;
    // Whole waves of work-groups, so that the compute units get equal shares.
    const std::int64_t wave =
        device.compute_units * (device.gpu->unit.registers / (32 * tile.warps * registers_of(job)));
    const std::int64_t groups = takes_group_for_each_tile(device, job)
                                    ? max_elements
                                    : round_up(ceil_div(job.n(), tile.columns(job) * own_tiles), wave);
    launch_matmul_kernel(builder, job, tile.config(), std::move(program), "matmul_gemv_row",
                         {.m = 1, .n = tile.columns(job), .max_groups = groups});
}

void build_gemv(Builder& builder, const MatMul& plain) {
    const Device& device = builder.device();
    if (const GemvTile tile = tile_for_one_row(device, plain);
        plain.batches() * plain.m() == 1 && plain.k() <= most_k_per_warp * tile.warps)
        return build_one_row(builder, plain, tile);
    const GemvTile tile = tile_for_rows(device, plain);
    const MatMul job = prepared_for(builder, plain, tile);
    launch_matmul_kernel(builder, job, tile.config(), gemv_program(device, job, tile, "gemm/tensor/matmul_gemv.cl"),
                         "matmul_gemv", {tile.rows, tile.columns(job)});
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
