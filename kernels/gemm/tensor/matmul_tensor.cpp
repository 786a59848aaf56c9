// The variants of the matrix product for NVIDIA's tensor cores.
#include "kernels/gemm/tensor/matmul_tensor.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul_blockwise.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/gemm/tensor/matmul_pack.hpp"
#include "kernels/gemm/tensor/matmul_zero_points.hpp"
#include "kernels/mma.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cleat::detail {
namespace {

/// Those that a family has.
enum class TileList { mma, wgmma, gated, mixed };

std::vector<MmaTile> tiles_of(TileList list, const GpuProfile& gpu) {
    using Tiles = std::span<const TensorTile>;
    std::vector<MmaTile> tiles;
    for (const TensorTile& tile : list == TileList::mma     ? Tiles{gpu.tensor.mma_tiles}
                                  : list == TileList::mixed ? Tiles{gpu.tensor.mixed_tiles}
                                                            : Tiles{gpu.tensor.wgmma_tiles})
        if (list != TileList::gated || (tile.is_specialized() && tile.n % 128 == 0))
            tiles.push_back({tile, list == TileList::mma ? Capability::mma : Capability::wgmma});
    return tiles;
}

std::string_view ptx_name(DataType type) { return type == DataType::f32 ? "tf32" : to_string(type); }

void define_operands(ProgramSource& program, const MatMul& job, const MmaTile& tile) {
    const std::size_t first = job.batch_rank();
    const TensorInfo& a = job.a.info;
    const TensorInfo& b = job.b.info;
    const auto is_transposed = [&](const TensorInfo& info, std::size_t k_axis) {
        return !is_vector_aligned(info, k_axis, step_of(job) / 8);
    };
    // Pixels with less than a step of channels are read by several rows in one step. Small tiles keep to one program.
    const bool a_cache_l1 = job.window && (a.shape[first + 1] < step_of(job) || tile.is_small());
    // Waiting for a bulk copy lengthens every step, which a small tile is there to keep short.
    const bool b_bulk_copy = job.b_stage_k > 0 && (tile.is_specialized() || !tile.is_small());
    program.define("MMA_K", step_of(job) / 4)
        .define("MMA_TYPES", text("{}.{}.{}", is_float(a.type) ? "f32" : "s32", ptx_name(a.type),
                                  ptx_name(job.blocks ? a.type : b.type)))
        .define("A_TRANSPOSED", is_transposed(a, first + 1) ? 1 : 0)
        .define("B_TRANSPOSED", job.b_stage_k == 0 && !job.blocks && is_transposed(b, first) ? 1 : 0)
        .define("A_MISALIGNED", has_misaligned_rows(job, a.strides[first]) && tile.caches_odd_rows(job) ? 1 : 0)
        .define("A_CACHE_L1", a_cache_l1 ? 1 : 0)
        .define("B_BULK_COPY", b_bulk_copy ? 1 : 0)
        .define("TF32X3", job.uses_3xtf32() ? 1 : 0)
        .define("PADS_WITH_ZERO_POINT", job.window && a.quantization.zero_point() != 0 ? 1 : 0)
        .define("SUMS_A", b.quantization.zero_point() != 0 ? 1 : 0)
        .define("SUMS_B", sums_b(job) ? 1 : 0);
}

/// Whether every other row of dst starts within a sector, and matmul_subtiles.h can make up for it.
bool rotates_results(const MatMul& job, const MmaTile& tile, const KernelConfig& config) {
    return stores_directly(job, job.b_is_interleaved, config.lanes) && !job.gate && !tile.is_small() &&
           job.n() > INTERLEAVED_GROUP && job.dst.info.strides[job.batch_rank()] * 2 % sector_bytes != 0;
}

/// Work-groups with neighbouring numbers run close together and share their loads, so each two dozen should cover a
/// square of dst. But all read a narrow B anyway, and then few should share a row of A. The groups are of about one
/// height, as a low one would finish last.
std::int64_t rows_per_group(const MatMul& job, const MmaTile& tile) {
    if (!tile.is_specialized() || job.blocks) // Several share a compute unit, or B is light.
        return 8;
    const double best = job.n() <= 1024 ? 4 : std::sqrt(24 * static_cast<double>(tile.n) / static_cast<double>(tile.m));
    const std::int64_t rows = ceil_div(job.m(), tile.m);
    return ceil_div(rows, std::max<std::int64_t>(std::llround(static_cast<double>(rows) / best), 1));
}

/// A file and its kernel.
std::pair<std::string_view, std::string_view> source_of(const MatMul& job, const MmaTile& tile) {
    if (job.blocks)
        return {"gemm/tensor/matmul_mixed.cl", "matmul_mixed"};
    if (tile.is_specialized())
        return {"gemm/tensor/matmul_specialized.cl", "matmul_specialized"};
    return {"gemm/tensor/matmul_tensor.cl", "matmul_tensor"};
}

void build_tile(Builder& builder, const MatMul& given, const MmaTile& tile, bool split) {
    const Device& device = builder.device();
    const MatMul plain = prepares_zero_point(given) ? with_zero_point_prepared(builder, given) : given;
    const Packing packing = plan_packing(plain).value();
    const std::int64_t k = split && !plain.gate ? estimate_tile(device, plain, packing, tile).split_k : packing.k;
    Tiling tiling{.m = tile.m,
                  .n = tile.columns(plain),
                  .k = k_per_split(plain, k),
                  .group_m = rows_per_group(plain, tile),
                  .has_one_program = tile.is_small()};
    const bool leaves_partials = tiling.k < packing.k && !tile.sums_splits_itself(plain);
    const KernelConfig config = epilogue_config(builder, plain, tile, leaves_partials);
    const bool takes_producer = !tile.is_specialized() && !packing.copies_a && !leaves_partials &&
                                shares_launch_with_producer(device, plain, config);
    MatMul job =
        with_packed_operands(builder, takes_producer ? plain : with_producer_launched(builder, plain), packing);
    if (reads_staged_weights(job, tile))
        arrange_in_stages(builder, job);
    if (job.gate && !job.blocks) {
        MatMul gate = with_packed_operands(builder, *job.gate, packing);
        arrange_in_stages(builder, gate);
        job.gate = std::make_shared<const MatMul>(std::move(gate));
    }
    if (tiling.has_one_program && job.window && !job.dst_gaps) // Gaps of nothing, so that one program serves.
        job.dst_gaps = PixelGaps{1, 1, 0, 0};
    const auto [file, kernel] = source_of(job, tile);
    ProgramSource program = tile_program(device, job, tile, config, file, leaves_partials);
    // Only on Hopper is it known how many work-groups run at once. Elsewhere each takes one tile.
    if (tile.uses_wgmma()) {
        const std::int64_t at_once = groups_per_unit(device.gpu->unit, job, tile);
        program.groups_per_unit = at_once;
        tiling.max_groups = at_once * device.compute_units;
    }
    if (job.blocks)
        program.define("CODE_STAGES", MmaTile::code_stages);
    if (tile.is_specialized()) {
        program.define("PINGPONG", tile.schedule == Schedule::pingpong ? 1 : 0);
        job.stage.counters = {};
        job.stage.clamps_identity = false;
        const std::int64_t maps = job.blocks && !job.gate ? 2 : 3;
        tiling.tensor_maps = builder.scratch({{tiling.max_groups * maps, 128}, DataType::u8});
    }
    launch_matmul_kernel(builder, job, config, std::move(program), kernel, tiling);
}

/// The rows of a tensor map must not overlap.
bool can_map(const TensorInfo& matrix, std::size_t k_axis, std::size_t line_axis, std::int64_t chunk) {
    const auto [across, down] =
        is_vector_aligned(matrix, k_axis, chunk) ? std::pair{k_axis, line_axis} : std::pair{line_axis, k_axis};
    return matrix.strides[down] >= matrix.shape[across];
}

MaybeRejection check_specialized(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile) {
    if (job.uses_3xtf32() || sums_b(job))
        return cannot("split factors, or a zero point of a that is not made up for ahead");
    if (job.window || std::max({packing.k, job.m(), job.n()}) >= max_elements / 8)
        return cannot("a window, or a line of a gigabyte");
    const std::size_t first = job.batch_rank();
    const std::int64_t chunk = step_of(job) / 8;
    if ((job.blocks || job.gate) && (job.batches() > 1 || !can_arrange_in_stages(job)))
        return cannot("a batch of codes or of gates");
    if (job.blocks && !packing.copies_a && !is_vector_aligned(job.a.info, first + 1, chunk))
        return cannot("codes with an a that is not contiguous along K");
    const bool maps_b = !job.blocks && !reads_staged_weights(job, tile);
    if ((!packing.copies_a && !can_map(job.a.info, first + 1, first, chunk)) ||
        (maps_b && !packing.copies_b && !can_map(flat_b(job).value().info, first, first + 1, chunk)))
        return cannot("rows that overlap");
    if (maps_b && packing.transposes_b && tile.n % 64 != 0)
        return cannot("a transposed b needs multiples of 64 columns");
    return device.has_wgmma && !device.has_tensor_maps ? cannot("a driver before 560") : MaybeRejection{};
}

MaybeRejection check_multistage(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile) {
    if (tile.n < 64 && packing.transposes_b && !stages_its_weights(job))
        return cannot("a transposed b needs 64 columns");
    return tile.registers(job) > device.gpu->unit.item_registers ? cannot("too few registers for split factors")
                                                                 : MaybeRejection{};
}

/// All but what the cost model has to say.
MaybeRejection check_tile(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile) {
    if (const MaybeRejection rejection = tile.is_specialized() ? check_specialized(device, job, packing, tile)
                                                               : check_multistage(device, job, packing, tile))
        return rejection;
    if (device.has(tile.instruction))
        return std::nullopt;
    return reject_emulated(device, tile.local_bytes(job), tile.threads());
}

std::vector<Estimate> evaluate_tiles(const Device& device, const MatMul& job, std::span<const MmaTile> tiles) {
    const auto none_can = [&](std::string_view reason) {
        return std::vector(2 * tiles.size(), Estimate{cannot(reason)});
    };
    const DataType type = job.a.info.type;
    if (const MaybeRejection rejection = job.blocks ? check_codes_for_tensor_cores(job) : MaybeRejection{})
        return none_can(rejection->reason);
    if (!job.blocks && !have_one_format(job))
        return none_can("factors of different formats");
    if (type == DataType::f32 && job.math != Math::tf32 && job.math != Math::split)
        return none_can(job.math == Math::f32 ? "math is f32" : "math is winograd");
    const std::optional<Packing> packing = plan_packing(job);
    if (!packing)
        return none_can("an empty or unevenly spaced K");

    const double portable = job.blocks ? std::numeric_limits<double>::infinity()
                                       : portable_microseconds(device, job) + device.gpu->tensor.preference;
    std::vector<Estimate> estimates;
    estimates.reserve(2 * tiles.size());
    for (const MmaTile& tile : tiles) {
        const MaybeRejection misfit = check_tile(device, job, *packing, tile);
        if (misfit && misfit->kind == Rejection::Kind::impossible) {
            estimates.insert(estimates.end(), 2, {misfit});
            continue;
        }
        const SplitKEstimate plan = estimate_tile(device, job, *packing, tile);
        for (const double time : {plan.unsplit, plan.split})
            estimates.push_back(
                {misfit || time <= portable ? misfit : would_be_slow("too small a product for what it would pack"),
                 time});
    }
    return estimates;
}

Family<MatMul> family_of(TileList list) {
    return {with_split_k_forms(tiles_of(list, hopper)),
            [=](Builder& builder, const MatMul& job, std::size_t member) {
                build_tile(builder, job, tiles_of(list, *builder.device().gpu)[member / 2], member % 2 == 1);
            },
            [=](const Device& device, const MatMul& job) {
                return evaluate_tiles(device, job, tiles_of(list, *device.gpu));
            }};
}

} // namespace

KernelConfig epilogue_config(const Builder& builder, const MatMul& job, const MmaTile& tile, bool leaves_partials) {
    const bool has_producers = tile.is_specialized() && builder.device().has(tile.instruction);
    const std::int64_t consumers = tile.schedule == Schedule::pingpong ? 2 * tile.threads() : tile.threads();
    KernelConfig config{
        .cpu = false, .group_size = has_producers ? consumers + 128 : tile.threads(), .lanes = leaves_partials ? 4 : 8};
    for (const View* view : {&job.dst, &job.c, &job.bias})
        if (*view && !leaves_partials) {
            config.lanes =
                std::min(config.lanes, KernelConfig::of(builder.device(), false, size_of(view->info.type)).lanes);
            config = config.narrowed_to_fit({*view}, view->info.rank() - 1);
        }
    const std::vector<View>& operands = job.stage.epilogue.expression.operands;
    for (std::size_t i = 0; i < operands.size(); ++i)
        if (size_of(operands[i].info.type) > 2 && !(job.gate && i == builder.fusion().gate_operand))
            config.lanes = std::min<std::int64_t>(config.lanes, 4);
    return config;
}

ProgramSource tile_program(const Device& device, const MatMul& job, const MmaTile& tile, const KernelConfig& config,
                           std::string_view file, bool leaves_partials) {
    const bool emulated = !device.has(tile.instruction);
    ProgramSource program = config.program(file);
    program.define("EMULATE_PTX", emulated ? 1 : 0)
        .define("USE_WGMMA", tile.uses_wgmma() ? 1 : 0)
        .define("IS_SPECIALIZED", tile.is_specialized() ? 1 : 0)
        .define("TILE_M", tile.m)
        .define("TILE_N", tile.n)
        .define("WARP_M", tile.warp_m)
        .define("WARP_N", tile.warp_n)
        .define("STAGES", tile.stages)
        .define("MMA_IN_FLIGHT", tile.mma_in_flight && !job.uses_3xtf32() ? 1 : 0)
        .define("WHOLE_VECTORS", 1)
        .define("DST_MISALIGNED", rotates_results(job, tile, config) ? 1 : 0)
        .define("HEAVY_EPILOGUE",
                config.lanes == 1 || (!leaves_partials && job.stage.is_heavy(job.dst.info.type)) ? 1 : 0);
    program.registers = tile.registers(job);
    program.needs_sm_90a = tile.uses_wgmma() && !emulated;
    define_operands(program, job, tile);
    return program;
}

Family<MatMul> blockwise_tensor_family() { return family_of(TileList::mixed); }

bool try_gated_tiles(Builder& builder, const MatMul& job) {
    static const Variants<MatMul> of_codes{blockwise_tensor_family()}, of_floats{family_of(TileList::gated)};
    static const Family<MatMul> plain = family_of(TileList::wgmma);
    const Variants<MatMul>& gated = job.blocks ? of_codes : of_floats;
    const auto best_of = [&](const Family<MatMul>& family, const MatMul& product) {
        double best = std::numeric_limits<double>::infinity();
        for (const Estimate& estimate : family.evaluate(builder.device(), product))
            best = estimate.rejection ? best : std::min(best, estimate.microseconds);
        return best;
    };
    MatMul alone = job;
    alone.gate.reset();
    const Variant* const forced = builder.forced_variant();
    const bool is_wanted = forced != nullptr
                               ? std::ranges::count(gated[0].members, forced) > 0
                               : best_of(gated[0], job) < 2 * best_of(job.blocks ? gated[0] : plain, alone);
    return is_wanted && !builder.attempt([&] { build_best(builder, gated, job); });
}

// A tile competes only with its own kind, so that one of the other is ready if the driver refuses it.
Variants<MatMul> tensor_matmul_variants() { return {family_of(TileList::wgmma), family_of(TileList::mma)}; }

} // namespace cleat::detail
