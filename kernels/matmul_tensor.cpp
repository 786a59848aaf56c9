// The variants of the matrix product for NVIDIA's tensor cores, and the rule that picks among their tiles.
#include "helpers/arithmetic.hpp"
#include "helpers/memory/layout.hpp"
#include "helpers/text.hpp"
#include "kernels/activation.hpp"
#include "kernels/matmul_core.hpp"
#include "kernels/matmul_pack.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace cleat::detail {
namespace {

constexpr std::int64_t row_bytes = 128;

struct Tile {
    std::string_view name;
    std::int64_t m, n;
    std::int64_t warp_m, warp_n;
    std::int64_t stages;
    /// A step's multiplies run on into the next, at the price of a stage.
    bool overlaps;
    /// The microseconds of a step on an H100: alone on its compute unit, and for each of several that fill one.
    double lone_step, shared_step;

    [[nodiscard]] bool uses_warpgroups() const { return name.starts_with("wgmma"); }
    [[nodiscard]] std::int64_t group_size() const { return (m / warp_m) * (n / warp_n) * 32; }
    /// With the signals, and the driver's own kilobyte.
    [[nodiscard]] std::int64_t local_bytes() const { return stages * (m + n) * row_bytes + 2048; }
};

constexpr std::array warpgroup_tiles{
    Tile{"wgmma-128x256", 128, 256, 16, 256, 4, true, 0.64, 0.62},
    Tile{"wgmma-128x128", 128, 128, 16, 128, 3, false, 0.47, 0.43},
    Tile{"wgmma-128x64", 128, 64, 32, 64, 3, false, 0.33, 0.30},
    Tile{"wgmma-64x128", 64, 128, 16, 128, 3, false, 0.30, 0.245},
    Tile{"wgmma-64x128-deep", 64, 128, 16, 128, 4, true, 0.25, 0.25},
    Tile{"wgmma-64x64", 64, 64, 16, 64, 6, true, 0.20, 0.20},
};
constexpr std::array warp_tiles{
    Tile{"mma-128x128", 128, 128, 64, 64, 3, false, 0.85, 0.78},
    Tile{"mma-64x64", 64, 64, 32, 32, 3, false, 0.35, 0.25},
};

// Of a compute unit on Hopper.
constexpr std::int64_t unit_registers = 65536, unit_local_bytes = std::int64_t{228} * 1024, most_registers = 255;

bool has_instructions_for(const Device& device, const Tile& tile) {
    return tile.uses_warpgroups() ? device.generation == 9 : device.generation >= 8;
}

/// The products of one step.
std::int64_t step_of(const MatMul& job) { return row_bytes / static_cast<std::int64_t>(size_of(job.a.info.type)); }

/// For a work-item's sums, and for all else.
std::int64_t registers_needed(const MatMul& job, const Tile& tile) {
    return tile.m * tile.n / tile.group_size() * (job.splits_factors() ? 2 : 1) + 64;
}

std::int64_t groups_to_a_unit(const MatMul& job, const Tile& tile) {
    return std::min(unit_local_bytes / tile.local_bytes(),
                    unit_registers / (tile.group_size() * registers_needed(job, tile)));
}

/// More than a clamp.
bool has_long_output_stage(const MatMul& job) {
    return is_float(job.dst.info.type) ? device_function(job.stage.activation).name != device_function({}).name
                                       : job.dst.info.type != DataType::s32;
}

/// In microseconds, by a model of the busiest compute unit that is fitted to an H100.
Schedule schedule(const Device& device, const MatMul& job, const Packing& packing, const Tile& tile) {
    constexpr double launch = 2.1, enqueue = 6.5, bytes_a_microsecond = 2.8e6;
    constexpr double first_copies = 1.25, lone_store = 8e-5, shared_byte = 6e-5, partial_sum = 1.2e-6;
    constexpr double long_stage = 0.12; // For each of a work-item's results.
    constexpr std::int64_t most_splits = 64;

    const double growth = static_cast<double>(packing.k) / static_cast<double>(job.k());
    double launches = 1, packs = 0;
    for (const auto& [copies, info] : {std::pair{packing.copies_a, &job.a.info}, {packing.copies_b, &job.b.info}})
        if (copies && !info->constant) {
            launches += 1;
            packs += launch + (1 + growth) * static_cast<double>(info->bytes()) / bytes_a_microsecond;
        }

    const std::int64_t steps = ceil_div(packing.k, step_of(job));
    const std::int64_t count = job.batches() * ceil_div(job.m(), tile.m) * ceil_div(job.n(), tile.n);
    const auto area = static_cast<double>(tile.m * tile.n);
    const auto result_size = static_cast<double>(size_of(job.dst.info.type));
    const double ending =
        area * (lone_store + (has_long_output_stage(job) ? long_stage / static_cast<double>(tile.group_size()) : 0));
    const std::int64_t at_once = groups_to_a_unit(job, tile), results = job.dst.info.elements();
    const auto time_of = [&](std::int64_t own_steps) {
        const std::int64_t splits = ceil_div(steps, own_steps);
        const std::int64_t to_a_unit = ceil_div(count * splits, device.compute_units);
        const double work = static_cast<double>(own_steps) * (job.splits_factors() ? 1.5 : 1);
        const double in_turn =
            static_cast<double>(ceil_div(to_a_unit, at_once)) * (first_copies + work * tile.lone_step + ending);
        const double together =
            static_cast<double>(to_a_unit) * (work * tile.shared_step + area * result_size * shared_byte);
        const double sum = launch + partial_sum * static_cast<double>(splits * results);
        const double on_device = packs + launch + std::max(in_turn, together) + (splits > 1 ? sum : 0);
        // A run of small launches is bound by the host. The device's time still decides between tiles.
        return std::max(on_device, (launches + (splits > 1 ? 1 : 0)) * enqueue + on_device / 64);
    };

    Schedule best{time_of(steps), std::numeric_limits<double>::infinity(), ceil_div(steps, 2) * step_of(job)};
    for (std::int64_t splits = 2;
         splits <= std::min(steps / 4, most_splits) && count * splits <= 4 * device.compute_units; ++splits)
        if (const double time = time_of(ceil_div(steps, splits)); time < best.split_cost)
            best = {best.whole_cost, time, ceil_div(steps, splits) * step_of(job)};
    return best;
}

/// With as many lanes as leave every vector of the results whole. Partial sums have rows of whole quads.
KernelShape result_shape(const Builder& builder, const MatMul& job, const Tile& tile, bool splits_k) {
    KernelShape shape{.cpu = false, .group_size = tile.group_size(), .lanes = splits_k ? 4 : 8};
    for (const View* view : {&job.dst, &job.c, &job.bias})
        if (*view && !splits_k) {
            shape.lanes =
                std::min(shape.lanes, KernelShape::of(builder.device(), false, size_of(view->info.type)).lanes);
            shape = shape.narrowed_to_fit({*view}, view->info.rank() - 1);
        }
    return shape;
}

std::string_view ptx_name(DataType type) { return type == DataType::f32 ? "tf32" : to_string(type); }

void define_operands(ProgramSource& program, const MatMul& job, bool b_in_bulk) {
    const std::size_t first = job.batch_rank();
    const TensorInfo& a = job.a.info;
    const TensorInfo& b = job.b.info;
    const auto is_transposed = [&](const TensorInfo& info, std::size_t k_axis) {
        return !is_vector_aligned(info, k_axis, step_of(job) / 8);
    };
    // Pixels with less than a step of channels are read by several rows in one step.
    const bool a_repeats = job.window && a.shape[first + 1] < step_of(job);
    program.define("MMA_K", step_of(job) / 4)
        .define("MMA_TYPES", text("{}.{}.{}", is_float(a.type) ? "f32" : "s32", ptx_name(a.type), ptx_name(b.type)))
        .define("A_TRANSPOSED", is_transposed(a, first + 1) ? 1 : 0)
        .define("B_TRANSPOSED", !b_in_bulk && is_transposed(b, first) ? 1 : 0)
        .define("A_REPEATS", a_repeats ? 1 : 0)
        .define("B_IN_BULK", b_in_bulk ? 1 : 0)
        .define("SPLIT", job.splits_factors() ? 1 : 0)
        .define("ZERO_POINTS", a.quantization.zero_point() != 0 || b.quantization.zero_point() != 0 ? 1 : 0);
}

void build_tile(Builder& builder, const MatMul& plain, const Tile& tile, bool split) {
    const Device& device = builder.device();
    const Packing packing = plan_packing(plain).value();
    const std::int64_t k = split ? schedule(device, plain, packing, tile).split_k : packing.k;
    Tiling tiling{.m = tile.m, .n = tile.n, .k = products_to_a_sum(plain, k)};
    MatMul job = with_packed_operands(builder, plain, packing);
    // Waiting for a bulk copy lengthens every step, which the smallest tile is there to keep short.
    const bool b_in_bulk =
        tile.uses_warpgroups() && tile.m + tile.n > 128 && job.b.info.constant && job.b.info.rank() < max_rank - 1;
    if (b_in_bulk)
        job.b = arranged_in_stages(builder, job);

    const bool twins = !has_instructions_for(device, tile);
    const bool splits_k = tiling.k < job.k();
    const KernelShape shape = result_shape(builder, job, tile, splits_k);
    ProgramSource program = shape.program("matmul_tensor.cl");
    program.define("TWINS", twins ? 1 : 0)
        .define("WARPGROUPS", tile.uses_warpgroups() ? 1 : 0)
        .define("TILE_M", tile.m)
        .define("TILE_N", tile.n)
        .define("WARP_M", tile.warp_m)
        .define("WARP_N", tile.warp_n)
        .define("STAGES", tile.stages)
        .define("OVERLAP", tile.overlaps && !job.splits_factors() ? 1 : 0)
        .define("WHOLE_VECTORS", 1)
        .define("LONG_OUTPUT_STAGE", shape.lanes == 1 || (!splits_k && has_long_output_stage(job)) ? 1 : 0);
    define_operands(program, job, b_in_bulk);

    // Only on Hopper is it known how many work-groups run at once. Elsewhere each takes one tile.
    if (tile.uses_warpgroups()) {
        tiling.most_groups = groups_to_a_unit(job, tile) * device.compute_units;
        program.needs_sm_90a = !twins;
    }
    launch_matmul(builder, job, shape, std::move(program), "matmul_tensor", tiling);
}

/// All but what the cost model has to say.
Verdict judge_fit(const Device& device, const MatMul& job, const Tile& tile) {
    if (registers_needed(job, tile) > most_registers)
        return cannot("too few registers for split factors");
    if (has_instructions_for(device, tile))
        return std::nullopt;
    constexpr std::string_view reason = "the device has no such tensor cores";
    const std::int64_t card_bytes = 24 * tile.group_size(); // See cl_kernels/ptx_twins.h.
    return std::cmp_less(tile.local_bytes() + card_bytes, device.local_memory) ? only_if_forced(reason)
                                                                               : cannot(reason);
}

std::vector<Rating> judge_tiles(const Device& device, const MatMul& job, std::span<const Tile> tiles) {
    const auto none_can = [&](std::string_view reason) {
        return std::vector(2 * tiles.size(), Rating{cannot(reason)});
    };
    const DataType type = job.a.info.type;
    if (is_byte(type) ? !is_byte(job.b.info.type) : type != job.b.info.type)
        return none_can("factors of different formats");
    if (type == DataType::f32 && job.math != Math::tf32 && job.math != Math::split)
        return none_can(job.math == Math::f32 ? "math is f32" : "math is winograd");
    const std::optional<Packing> packing = plan_packing(job);
    if (!packing)
        return none_can("an empty or unevenly spaced K");

    const double portable = portable_microseconds(device, job);
    std::vector<Rating> ratings;
    ratings.reserve(2 * tiles.size());
    for (const Tile& tile : tiles) {
        const Verdict misfit = judge_fit(device, job, tile);
        if (misfit && misfit->kind == Objection::Kind::impossible) {
            ratings.insert(ratings.end(), 2, {misfit});
            continue;
        }
        const Schedule plan = schedule(device, job, *packing, tile);
        for (const double time : {plan.whole_cost, plan.split_cost})
            ratings.push_back(
                {misfit || time <= portable ? misfit : would_be_slow("too small a product for what it would pack"),
                 time});
    }
    return ratings;
}

Family<MatMul> family_of(std::span<const Tile> tiles) {
    return {whole_and_split(tiles),
            [=](Builder& builder, const MatMul& job, std::size_t member) {
                build_tile(builder, job, tiles[member / 2], member % 2 == 1);
            },
            [=](const Device& device, const MatMul& job) { return judge_tiles(device, job, tiles); }};
}

} // namespace

// A tile competes only with its own kind, so that one of the other is ready if the driver refuses it.
Variants<MatMul> tensor_matmul_variants() { return {family_of(warpgroup_tiles), family_of(warp_tiles)}; }

} // namespace cleat::detail
