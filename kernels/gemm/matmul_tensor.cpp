// The variants of the matrix product for NVIDIA's tensor cores, and the rule that picks among their tiles.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"
#include "kernels/activation.hpp"
#include "kernels/gemm/matmul_pack.hpp"
#include "kernels/gemm/matmul_producer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace cleat::detail {
namespace {

constexpr std::int64_t row_bytes = 128;

/// A tile, with the instruction that it is for.
struct MmaTile : TensorTile {
    Capability instruction;

    [[nodiscard]] bool uses_wgmma() const { return instruction == Capability::wgmma; }
    /// With the mbarriers, and the driver's own kilobyte.
    [[nodiscard]] std::int64_t local_bytes() const { return stages * (m + n) * row_bytes + 2048; }
};

std::span<const TensorTile> tiles_for(const TensorProfile& profile, Capability instruction) {
    return instruction == Capability::wgmma ? std::span<const TensorTile>{profile.wgmma_tiles} : profile.mma_tiles;
}

/// The products of one step.
std::int64_t step_of(const MatMul& job) { return row_bytes / static_cast<std::int64_t>(size_of(job.a.info.type)); }

/// For a work-item's sums, and for all else.
std::int64_t registers_needed(const MatMul& job, const MmaTile& tile) {
    return tile.m * tile.n / tile.group_size() * (job.uses_3xtf32() ? 2 : 1) + 64;
}

std::int64_t groups_per_unit(const TensorProfile& profile, const MatMul& job, const MmaTile& tile) {
    return std::min(profile.unit_local_bytes / tile.local_bytes(),
                    profile.unit_registers / (tile.group_size() * registers_needed(job, tile)));
}

/// By a model of the busiest compute unit.
SplitKEstimate estimate_tile(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile) {
    const Costs& costs = device.gpu->costs;
    const TensorProfile& profile = device.gpu->tensor;
    const double growth = static_cast<double>(packing.k) / static_cast<double>(job.k());
    double launches = 1, packs = 0;
    for (const auto& [copies, info] : {std::pair{packing.copies_a, &job.a.info}, {packing.copies_b, &job.b.info}})
        if (copies && !info->constant) {
            launches += 1;
            packs += costs.launch + costs.of_bytes((1 + growth) * static_cast<double>(info->bytes()));
        }

    const std::int64_t steps = ceil_div(packing.k, step_of(job));
    const std::int64_t count = job.batches() * ceil_div(job.m(), tile.m) * ceil_div(job.n(), tile.n);
    const auto area = static_cast<double>(tile.m * tile.n);
    const auto result_size = static_cast<double>(size_of(job.dst.info.type));
    const double heavy =
        job.stage.is_heavy(job.dst.info.type) ? profile.heavy_epilogue / static_cast<double>(tile.group_size()) : 0;
    const double epilogue = area * (profile.lone_store + heavy);
    const double start = area / static_cast<double>(tile.group_size()) * profile.start;
    const std::int64_t at_once = groups_per_unit(profile, job, tile), results = job.dst.info.elements();
    const bool in_launch = sums_splits_in_launch(job, tile.m, tile.n);
    const auto time_of = [&](std::int64_t own_steps) {
        const std::int64_t splits = ceil_div(steps, own_steps);
        const std::int64_t per_unit = ceil_div(count * splits, device.compute_units);
        const double work = static_cast<double>(own_steps) * (job.uses_3xtf32() ? 1.5 : 1);
        const auto rounds = static_cast<double>(ceil_div(per_unit, at_once));
        const double in_turn = rounds * (profile.prologue + work * tile.lone_step + epilogue);
        const double together =
            static_cast<double>(per_unit) * (work * tile.shared_step + area * result_size * profile.shared_store);
        const double sum = in_launch ? rounds * costs.of_split_sum(splits * tile.m * tile.n)
                                     : costs.launch + profile.partial_sum * static_cast<double>(splits * results);
        const double on_device = packs + costs.launch + start + std::max(in_turn, together) + (splits > 1 ? sum : 0);
        return costs.with_host(launches + (splits > 1 && !in_launch ? 1 : 0), on_device);
    };

    SplitKEstimate best{time_of(steps), std::numeric_limits<double>::infinity(), ceil_div(steps, 2) * step_of(job)};
    for (std::int64_t splits = 2;
         splits <= std::min(steps / 4, max_splits) && count * splits <= 4 * device.compute_units; ++splits)
        if (const double time = time_of(ceil_div(steps, splits)); time < best.split)
            best = {best.unsplit, time, ceil_div(steps, splits) * step_of(job)};
    return best;
}

/// With as many lanes as leave every vector of the results whole. Partial sums have rows of whole quads.
KernelConfig epilogue_config(const Builder& builder, const MatMul& job, const MmaTile& tile, bool leaves_partials) {
    KernelConfig config{.cpu = false, .group_size = tile.group_size(), .lanes = leaves_partials ? 4 : 8};
    for (const View* view : {&job.dst, &job.c, &job.bias})
        if (*view && !leaves_partials) {
            config.lanes =
                std::min(config.lanes, KernelConfig::of(builder.device(), false, size_of(view->info.type)).lanes);
            config = config.narrowed_to_fit({*view}, view->info.rank() - 1);
        }
    for (const View& operand : job.stage.epilogue.expression.operands)
        config.lanes = std::min<std::int64_t>(config.lanes, size_of(operand.info.type) > 2 ? 4 : 8);
    return config;
}

std::string_view ptx_name(DataType type) { return type == DataType::f32 ? "tf32" : to_string(type); }

void define_operands(ProgramSource& program, const MatMul& job, bool b_bulk_copy) {
    const std::size_t first = job.batch_rank();
    const TensorInfo& a = job.a.info;
    const TensorInfo& b = job.b.info;
    const auto is_transposed = [&](const TensorInfo& info, std::size_t k_axis) {
        return !is_vector_aligned(info, k_axis, step_of(job) / 8);
    };
    // Pixels with less than a step of channels are read by several rows in one step.
    const bool a_cache_l1 = job.window && a.shape[first + 1] < step_of(job);
    program.define("MMA_K", step_of(job) / 4)
        .define("MMA_TYPES", text("{}.{}.{}", is_float(a.type) ? "f32" : "s32", ptx_name(a.type), ptx_name(b.type)))
        .define("A_TRANSPOSED", is_transposed(a, first + 1) ? 1 : 0)
        .define("B_TRANSPOSED", job.b_stage_k == 0 && is_transposed(b, first) ? 1 : 0)
        .define("A_CACHE_L1", a_cache_l1 ? 1 : 0)
        .define("B_BULK_COPY", b_bulk_copy ? 1 : 0)
        .define("TF32X3", job.uses_3xtf32() ? 1 : 0)
        .define("ZERO_POINTS", a.quantization.zero_point() != 0 || b.quantization.zero_point() != 0 ? 1 : 0);
}

void build_tile(Builder& builder, const MatMul& plain, const MmaTile& tile, bool split) {
    const Device& device = builder.device();
    const Packing packing = plan_packing(plain).value();
    const std::int64_t k = split ? estimate_tile(device, plain, packing, tile).split_k : packing.k;
    Tiling tiling{.m = tile.m, .n = tile.n, .k = k_per_split(plain, k), .has_one_program = tile.m * tile.n <= 64 * 64};
    const bool leaves_partials = tiling.k < packing.k && !sums_splits_in_launch(plain, tile.m, tile.n);
    const KernelConfig config = epilogue_config(builder, plain, tile, leaves_partials);
    const bool takes_producer =
        !packing.copies_a && !leaves_partials && shares_launch_with_producer(device, plain, config);
    MatMul job =
        with_packed_operands(builder, takes_producer ? plain : with_producer_launched(builder, plain), packing);
    if (tile.uses_wgmma() && can_arrange_in_stages(job))
        arrange_in_stages(builder, job);
    // Waiting for a bulk copy lengthens every step, which the smallest tile is there to keep short.
    const bool b_bulk_copy = job.b_stage_k > 0 && tile.m + tile.n > 128;

    const bool emulated = !device.has(tile.instruction);
    ProgramSource program = config.program("gemm/matmul_tensor.cl");
    program.define("EMULATE_PTX", emulated ? 1 : 0)
        .define("USE_WGMMA", tile.uses_wgmma() ? 1 : 0)
        .define("TILE_M", tile.m)
        .define("TILE_N", tile.n)
        .define("WARP_M", tile.warp_m)
        .define("WARP_N", tile.warp_n)
        .define("STAGES", tile.stages)
        .define("MMA_IN_FLIGHT", tile.mma_in_flight && !job.uses_3xtf32() ? 1 : 0)
        .define("WHOLE_VECTORS", 1)
        .define("HEAVY_EPILOGUE",
                config.lanes == 1 || (!leaves_partials && job.stage.is_heavy(job.dst.info.type)) ? 1 : 0);
    define_operands(program, job, b_bulk_copy);

    // Only on Hopper is it known how many work-groups run at once. Elsewhere each takes one tile.
    if (tile.uses_wgmma()) {
        tiling.max_groups = groups_per_unit(device.gpu->tensor, job, tile) * device.compute_units;
        program.needs_sm_90a = !emulated;
    }
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_tensor", tiling);
}

/// All but what the cost model has to say.
MaybeRejection check_tile(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile) {
    if (tile.n < 64 && packing.transposes_b && !can_arrange_in_stages(job))
        return cannot("a transposed b needs 64 columns");
    if (registers_needed(job, tile) > device.gpu->tensor.item_registers)
        return cannot("too few registers for split factors");
    if (device.has(tile.instruction))
        return std::nullopt;
    constexpr std::string_view reason = "the device has no such tensor cores";
    const std::int64_t exchange_bytes = 24 * tile.group_size(); // See cl_kernels/arch/ptx_emulation.h.
    return std::cmp_less(tile.local_bytes() + exchange_bytes, device.local_memory) ? only_if_forced(reason)
                                                                                   : cannot(reason);
}

std::vector<Estimate> evaluate_tiles(const Device& device, const MatMul& job, Capability instruction) {
    const std::span tiles = tiles_for(device.gpu->tensor, instruction);
    const auto none_can = [&](std::string_view reason) {
        return std::vector(2 * tiles.size(), Estimate{cannot(reason)});
    };
    const DataType type = job.a.info.type;
    if (!have_one_format(job))
        return none_can("factors of different formats");
    if (type == DataType::f32 && job.math != Math::tf32 && job.math != Math::split)
        return none_can(job.math == Math::f32 ? "math is f32" : "math is winograd");
    const std::optional<Packing> packing = plan_packing(job);
    if (!packing)
        return none_can("an empty or unevenly spaced K");

    const double portable = portable_microseconds(device, job) + device.gpu->tensor.preference;
    std::vector<Estimate> estimates;
    estimates.reserve(2 * tiles.size());
    for (const TensorTile& plain : tiles) {
        const MmaTile tile{plain, instruction};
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

Family<MatMul> family_of(Capability instruction) {
    return {with_split_k_forms(tiles_for(hopper.tensor, instruction)),
            [=](Builder& builder, const MatMul& job, std::size_t member) {
                const TensorTile& tile = tiles_for(builder.device().gpu->tensor, instruction)[member / 2];
                build_tile(builder, job, {tile, instruction}, member % 2 == 1);
            },
            [=](const Device& device, const MatMul& job) { return evaluate_tiles(device, job, instruction); }};
}

} // namespace

// A tile competes only with its own kind, so that one of the other is ready if the driver refuses it.
Variants<MatMul> tensor_matmul_variants() { return {family_of(Capability::wgmma), family_of(Capability::mma)}; }

} // namespace cleat::detail
