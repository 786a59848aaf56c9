// The portable GPU variants of the matrix product, and the rule that picks among their tiles.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_quads.hpp"

#include <algorithm>
#include <limits>

namespace cleat::detail {
namespace {

/// The tiled kernel lays each warp of work-items out as 4 x 8. Neither kernel can do with fewer.
constexpr std::int64_t warp_columns = 8, warp_size = 32;

std::size_t slice_bytes(const SimtTile& tile) { return 2 * tile.k * (tile.m + tile.n + 2 * quad) * sizeof(float); }

/// Halved until the device takes its work-group and its slices.
SimtTile fitted(SimtTile tile, const Device& device) {
    while (tile.group_size() > largest_group(device, warp_size))
        (tile.partitions_k > 1 ? tile.partitions_k : tile.n / tile.item_n > warp_columns ? tile.n : tile.m) /= 2;
    // The sums of several partitions need all the memory of the slices.
    if (slice_bytes(tile) > device.local_memory && tile.partitions_k == 1)
        tile.k /= 2;
    return tile;
}

/// Each work-item must have a quad of each slice to copy.
MaybeRejection check_fitted(const Device& device, const SimtTile& tile) {
    if (slice_bytes(tile) > device.local_memory || std::min(tile.m, tile.n) * tile.k < quad * tile.group_size())
        return cannot("the device has too little local memory");
    return std::nullopt;
}

/// By a model of the busiest compute unit. The launch of the product itself is left out.
SplitKEstimate estimate_simt_tile(const Device& device, const MatMul& job, const SimtTile& tile) {
    constexpr std::int64_t shortest_split = 32;
    const Costs& costs = device.gpu->costs;
    const SimtProfile& simt = device.gpu->simt;

    const std::int64_t k = job.k(), results = job.dst.info.elements();
    const std::int64_t count = job.batches() * ceil_div(job.m(), tile.m) * ceil_div(job.n(), tile.n);
    const double efficiency = job.window ? tile.im2col_efficiency : tile.efficiency;
    const auto time_of = [&](std::int64_t split_k, std::int64_t splits) {
        const auto waves = static_cast<double>(ceil_div(count * splits, device.compute_units));
        const double occupancy = std::min(1.0, waves * static_cast<double>(tile.group_size()) / tile.full_occupancy);
        const double each = static_cast<double>(tile.m * tile.n) * (static_cast<double>(split_k) + simt.tile_steps);
        return costs.of_macs(waves * each / (efficiency * (0.5 + 0.5 * occupancy)));
    };
    const double evenly_shared = costs.of_macs(static_cast<double>(count * tile.m * tile.n) * static_cast<double>(k) /
                                               efficiency / static_cast<double>(device.compute_units));

    SplitKEstimate best{time_of(k, 1), std::numeric_limits<double>::infinity(), round_up(ceil_div(k, 2), tile.k)};
    for (std::int64_t wanted = 2; wanted <= std::min(k / shortest_split, max_splits); ++wanted) {
        const std::int64_t split_k = round_up(ceil_div(k, wanted), tile.k), splits = ceil_div(k, split_k);
        const std::int64_t partials = splits * results / device.compute_units;
        const double sum =
            sums_splits_in_launch(job, tile.m, tile.n)
                ? costs.of_split_sum(splits * tile.m * tile.n) +
                      costs.of_macs(simt.partial_macs * static_cast<double>(partials)) / 2
                : costs.launch + simt.ramp + costs.of_macs(simt.partial_macs * static_cast<double>(partials));
        if (wanted > 2 && evenly_shared + sum >= std::min(best.unsplit, best.split))
            break; // More splits only add to that.
        if (const double time = time_of(split_k, splits) + sum; time < best.split)
            best = {best.unsplit, time, split_k};
    }
    return best;
}

void build_tiled(Builder& builder, MatMul job, std::size_t member) {
    const SimtTile tile = fitted(builder.device().gpu->simt.tiles[member / 2], builder.device());
    const std::int64_t split_k = member % 2 == 0 ? 0 : estimate_simt_tile(builder.device(), job, tile).split_k;
    make_b_readable(builder, job);

    const KernelConfig config{.cpu = false, .group_size = tile.group_size(), .lanes = quad};
    ProgramSource program = config.program("gemm/matmul_tiled.cl");
    define_quads(program, job, job.window || is_row_major(job.a.info))
        .define("TILE_M", tile.m)
        .define("TILE_N", tile.n)
        .define("TILE_K", tile.k)
        .define("ITEM_M", tile.item_m)
        .define("ITEM_N", tile.item_n)
        .define("PARTITIONS_K", tile.partitions_k);
    if (builder.device().has_ptx && tile.m * tile.n <= 64 * 64) // Larger ones have longer steps.
        program.define("FEW_TILES", 2 * builder.device().compute_units);
    program.registers = tile.item_m * tile.item_n + 64;
    program.needs_own_buffers = tile.group_size() >= 256; // Two such work-groups only just fit a compute unit.
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_tiled", {tile.m, tile.n, split_k});
}

std::vector<Estimate> evaluate_tiles(const Device& device, const MatMul& job) {
    const auto& tiles = device.gpu->simt.tiles;
    std::vector<Estimate> estimates;
    estimates.reserve(2 * tiles.size());
    const MaybeRejection rejection = sharing_for(device, job) != Sharing::local_memory
                                         ? would_be_slow("local memory does not pay on this device")
                                         : MaybeRejection{};
    for (const SimtTile& whole : tiles) {
        const SimtTile tile = fitted(whole, device);
        const MaybeRejection misfit = check_fitted(device, tile);
        const SplitKEstimate plan = estimate_simt_tile(device, job, tile);
        for (const double time : {plan.unsplit, plan.split})
            estimates.push_back({misfit ? misfit : rejection, time});
    }
    return estimates;
}

double reading_b(const Device& device, const MatMul& job) {
    return static_cast<double>(job.b.info.elements()) / device.gpu->simt.weights_per_us;
}

/// The first member takes a row at a time, and so reads B for each. The second takes all at once.
std::vector<Estimate> evaluate_skinny(const Device& device, const MatMul& job) {
    const MaybeRejection rejection = check_skinny(device, job);
    const double once = reading_b(device, job);
    return {{rejection, static_cast<double>(job.m()) * once}, {rejection, 1.5 * once}};
}

} // namespace

void build_gpu_skinny(Builder& builder, MatMul job, std::size_t member) {
    const std::int64_t rows = member == 0 ? 1 : skinny_rows;
    const std::int64_t group_size = largest_group(builder.device(), warp_size);
    const std::int64_t items_n = job.n() > 4 * quad ? 8 : 4;
    const std::int64_t step = group_size / items_n * quad;
    make_b_readable(builder, job);

    // Split K only as far as it takes to give every compute unit a couple of work-groups with some work in each.
    const std::int64_t groups = job.batches() * ceil_div(job.n(), items_n * quad);
    const std::int64_t units = job.dst.info.constant ? 0 : builder.device().compute_units; // `prepare` keeps no parts.
    const std::int64_t splits = std::max<std::int64_t>(2 * units / groups, 1);
    const std::int64_t split_k = std::max(round_up(ceil_div(job.k(), splits), step), 16 * step);

    const KernelConfig config{.cpu = false, .group_size = group_size, .lanes = quad};
    ProgramSource program = config.program("gemm/matmul_skinny.cl");
    define_quads(program, job, true).define("ROWS", rows).define("ITEMS_N", items_n);
    launch_matmul_kernel(builder, job, config, program, "matmul_skinny", {rows, items_n * quad, split_k});
}

double portable_microseconds(const Device& device, const MatMul& job) {
    const Costs& costs = device.gpu->costs;
    if (job.m() <= skinny_rows)
        return costs.enqueue + reading_b(device, job);
    const double fastest = std::ranges::min(evaluate_tiles(device, job), {}, &Estimate::microseconds).microseconds;
    return costs.with_host(1, costs.launch + device.gpu->simt.ramp + fastest);
}

Variants<MatMul> gpu_matmul_variants() {
    Variants<MatMul> variants = register_matmul_variants();
    variants.insert(variants.begin(), {{forms_of("gpu-skinny", 2), build_gpu_skinny, evaluate_skinny},
                                       {with_split_k_forms(hopper.simt.tiles), build_tiled, evaluate_tiles}});
    return variants;
}

} // namespace cleat::detail
