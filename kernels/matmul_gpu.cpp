// The portable GPU variants of the matrix product, and the rule that picks among their tiles.
#include "helpers/arithmetic.hpp"
#include "helpers/memory/layout.hpp"
#include "kernels/matmul_core.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace cleat::detail {
namespace {

constexpr std::int64_t quad = 4;
/// Both kernels lay their work-items out in patches of 4 x 8.
constexpr std::int64_t patch_rows = 4, patch_columns = 8, patch = patch_rows * patch_columns;

struct Tile {
    std::string_view name;
    std::int64_t m, n, k;
    std::int64_t item_m, item_n;
    /// Its rate on a full device, relative to the best tile's.
    double efficiency;
    /// The same under a window, whose addressing leaves the largest tile short of registers.
    double image_efficiency;

    [[nodiscard]] std::int64_t group_size() const { return (m / item_m) * (n / item_n); }
    [[nodiscard]] std::size_t local_bytes() const { return 2 * k * (m + n + 2 * quad) * sizeof(float); }
};

constexpr std::array tiles{
    Tile{"gpu-128x128", 128, 128, 16, 8, 8, 1.0, 0.85},
    Tile{"gpu-128x64", 128, 64, 16, 8, 8, 0.95, 0.95},
    Tile{"gpu-64x64", 64, 64, 16, 8, 4, 0.8, 0.8},
};

/// Halved until the device takes its work-group and its slices.
Tile fitted(Tile tile, const Device& device) {
    while (tile.group_size() > largest_group(device, patch))
        (tile.n / tile.item_n > patch_columns ? tile.n : tile.m) /= 2;
    if (tile.local_bytes() > device.local_memory)
        tile.k /= 2;
    return tile;
}

/// By a model of the busiest compute unit, in the time that it takes for one product at its best.
Schedule schedule(const Device& device, const MatMul& job, const Tile& tile) {
    constexpr double items_to_fill_a_unit = 384;
    constexpr double fixed_steps = 24; // What a tile's start and end cost, in steps of one k.
    constexpr double launch_cost = 5e5;
    constexpr double partial_cost = 40; // Writing one partial result and reading it back.
    constexpr std::int64_t shortest_split = 32;
    constexpr std::int64_t most_splits = 64;

    const std::int64_t k = job.k(), results = job.dst.info.elements();
    const std::int64_t count = job.batches() * ceil_div(job.m(), tile.m) * ceil_div(job.n(), tile.n);
    const double efficiency = job.window ? tile.image_efficiency : tile.efficiency;
    const auto products_cost = [&](std::int64_t split_k, std::int64_t splits) {
        const auto rounds = static_cast<double>(ceil_div(count * splits, device.compute_units));
        const double fill = std::min(1.0, rounds * static_cast<double>(tile.group_size()) / items_to_fill_a_unit);
        const double each = static_cast<double>(tile.m * tile.n) * (static_cast<double>(split_k) + fixed_steps);
        return rounds * each / (efficiency * (0.5 + 0.5 * fill));
    };
    const double evenly_shared = static_cast<double>(count * tile.m * tile.n) * static_cast<double>(k) / efficiency /
                                 static_cast<double>(device.compute_units);

    Schedule best{products_cost(k, 1), std::numeric_limits<double>::infinity(), round_up(ceil_div(k, 2), tile.k)};
    for (std::int64_t wanted = 2; wanted <= std::min(k / shortest_split, most_splits); ++wanted) {
        const std::int64_t split_k = round_up(ceil_div(k, wanted), tile.k), splits = ceil_div(k, split_k);
        const std::int64_t partials = splits * results / device.compute_units;
        const double sum_cost = launch_cost + partial_cost * static_cast<double>(partials);
        if (wanted > 2 && evenly_shared + sum_cost >= std::min(best.whole_cost, best.split_cost))
            break; // More splits only add to that.
        if (const double cost = products_cost(split_k, splits) + sum_cost; cost < best.split_cost)
            best = {best.whole_cost, cost, split_k};
    }
    return best;
}

/// Whether quads along `axis` are aligned vectors that never straddle an edge.
bool has_dense_quads(const TensorInfo& info, std::size_t axis) {
    return info.shape[axis] % quad == 0 && is_vector_aligned(info, axis, quad);
}

/// B where it lies, unless it is constant and a packed copy would read faster.
View readable_b(Builder& builder, const MatMul& job, bool along_k_is_as_fast) {
    const std::size_t k_axis = job.batch_rank();
    const std::optional<View> b = flat_b(job);
    if (b && (!b->info.constant || has_dense_quads(b->info, k_axis + 1) ||
              (along_k_is_as_fast && has_dense_quads(b->info, k_axis))))
        return *b;
    return packed_b(builder, job, round_up(job.n(), quad));
}

ProgramSource& define_quads(ProgramSource& program, const MatMul& job, bool a_along_k) {
    const std::size_t first = job.batch_rank();
    const bool b_along_k = !is_row_major(job.b.info);
    return program.define("A_ALONG_K", a_along_k ? 1 : 0)
        .define("A_DENSE", has_dense_quads(job.a.info, first + (a_along_k ? 1 : 0)) ? 1 : 0)
        .define("B_ALONG_K", b_along_k ? 1 : 0)
        .define("B_DENSE", has_dense_quads(job.b.info, first + (b_along_k ? 0 : 1)) ? 1 : 0);
}

void build_tiled(Builder& builder, MatMul job, std::size_t member) {
    const Tile tile = fitted(tiles[member / 2], builder.device());
    const std::int64_t split_k = member % 2 == 0 ? 0 : schedule(builder.device(), job, tile).split_k;
    job.b = readable_b(builder, job, false);

    const KernelShape shape{.cpu = false, .group_size = tile.group_size(), .lanes = quad};
    ProgramSource program = shape.program("matmul_tiled.cl");
    define_quads(program, job, job.window || is_row_major(job.a.info))
        .define("TILE_M", tile.m)
        .define("TILE_N", tile.n)
        .define("TILE_K", tile.k)
        .define("ITEM_M", tile.item_m)
        .define("ITEM_N", tile.item_n);
    launch_matmul(builder, job, shape, std::move(program), "matmul_tiled", {tile.m, tile.n, split_k});
}

std::vector<Rating> judge_tiles(const Device& device, const MatMul& job) {
    std::vector<Rating> ratings;
    ratings.reserve(2 * tiles.size());
    for (const Tile& tile : tiles) {
        const Schedule plan = schedule(device, job, fitted(tile, device));
        ratings.insert(ratings.end(), {{{}, plan.whole_cost}, {{}, plan.split_cost}});
    }
    return ratings;
}

/// The first member takes a row at a time, and so reads B for each. The second takes all at once.
std::vector<Rating> judge_skinny_forms(const Device& device, const MatMul& job) {
    const Verdict verdict = judge_skinny(device, job);
    return {{verdict, static_cast<double>(job.m())}, {verdict, 1.5}};
}

void build_skinny(Builder& builder, MatMul job, std::size_t member) {
    const std::int64_t rows = member == 0 ? 1 : skinny_rows;
    const std::int64_t group_size = largest_group(builder.device(), patch);
    const std::int64_t items_n = job.n() > 4 * quad ? 8 : 4;
    const std::int64_t step = group_size / items_n * quad;
    job.b = readable_b(builder, job, true);

    // Split K only as far as it takes to give every compute unit a couple of work-groups with some work in each.
    const std::int64_t groups = job.batches() * ceil_div(job.n(), items_n * quad);
    const std::int64_t splits = std::max<std::int64_t>(2 * builder.device().compute_units / groups, 1);
    const std::int64_t split_k = std::max(round_up(ceil_div(job.k(), splits), step), 16 * step);

    const KernelShape shape{.cpu = false, .group_size = group_size, .lanes = quad};
    ProgramSource program = shape.program("matmul_skinny.cl");
    define_quads(program, job, true).define("ROWS", rows).define("ITEMS_N", items_n);
    launch_matmul(builder, job, shape, program, "matmul_skinny", {rows, items_n * quad, split_k});
}

} // namespace

double portable_microseconds(const Device& device, const MatMul& job) {
    constexpr double launch = 3, enqueue = 7, products_a_microsecond = 1.9e5, weights_a_microsecond = 7.5e5;
    if (job.m() <= skinny_rows)
        return enqueue + static_cast<double>(job.b.info.elements()) / weights_a_microsecond;
    const double least = std::ranges::min(judge_tiles(device, job), {}, &Rating::cost).cost;
    return std::max(enqueue, launch + least / products_a_microsecond);
}

Variants<MatMul> gpu_matmul_variants() {
    return {{std::vector<std::string_view>(2, "gpu-skinny"), build_skinny, judge_skinny_forms},
            {whole_and_split(tiles), build_tiled, judge_tiles}};
}

} // namespace cleat::detail
