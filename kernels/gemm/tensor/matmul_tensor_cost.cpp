#include "kernels/gemm/tensor/matmul_tensor_cost.hpp"

#include "helpers/arithmetic.hpp"
#include "kernels/gemm/matmul_producer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace cleat::detail {
namespace {

/// Of two limits that are at work together, and hinder each other a little where they are close.
double smooth_max(double left, double right) {
    const auto fourth_power = [](double x) { return x * x * x * x; };
    return std::sqrt(std::sqrt(fourth_power(left) + fourth_power(right)));
}

/// Of loading a step of one row of A, where that is slower than the tile's own step allows for. Otherwise 0.
double row_time(const TensorProfile& profile, const MatMul& job, const MmaTile& tile, std::int64_t pitch, double busy) {
    if (!has_misaligned_rows(job, pitch)) {
        const bool straddles = !job.window && pitch > step_of(job) && pitch % step_of(job) != 0;
        return straddles && !tile.is_small() ? profile.straddling_row : 0;
    }
    if (tile.is_small()) // Past L1 they double the traffic to L2, which a few units do not feel.
        return profile.misaligned_row * std::min(1.0, 1.5 * busy);
    return tile.is_specialized() && !job.blocks ? profile.cached_row : profile.misaligned_row;
}

/// The times of one tile's parts on one compute unit, where the part `busy` of all units has work.
class TileCost {
public:
    TileCost(const GpuProfile& gpu, const MatMul& job, const Packing& packing, const MmaTile& tile, bool is_direct,
             double busy)
        : unit_{gpu.unit}, profile_{gpu.tensor}, job_{job}, tile_{tile}, area_{static_cast<double>(tile.m * tile.n)},
          own_results_{area_ / static_cast<double>(tile.threads())}, start_{tile.is_specialized()
                                                                                ? profile_.tensor_map +
                                                                                      own_results_ * profile_.start / 2
                                                                                : own_results_ * profile_.start},
          stored_{area_}, reading_b_{gpu.costs.of_bytes(static_cast<double>(job.b.info.bytes()))} {
        const std::int64_t pitch = packing.copies_a ? packing.k : job.a.info.strides[job.batch_rank()];
        if (const double row = row_time(profile_, job, tile, pitch, busy); row > 0)
            for (double* step : {&tile_.lone_step, &tile_.shared_step})
                *step = smooth_max(*step, static_cast<double>(std::min(tile.m, job.m())) * row);
        if (is_direct)
            stored_ *= profile_.direct_store;
        if (job.stage.is_heavy(job.dst.info.type))
            heavy_ = own_results_ * profile_.heavy_epilogue / (job.gate ? 2 : 1);
        if (tile.n > 64 && tile.n % 64 != 0) // Its subtiles are half as wide, so less overlaps.
            heavy_ *= 1.5;
    }

    [[nodiscard]] double of(std::int64_t tiles, std::int64_t steps) const {
        const double step = !job_.uses_3xtf32() ? 1 : tile_.m < 128 ? profile_.short_3xtf32 : profile_.tall_3xtf32;
        const double all = tile_.is_specialized() ? specialized(static_cast<double>(tiles), static_cast<double>(steps))
                                                  : multistage(tiles, static_cast<double>(steps) * step);
        // No cache is likely to hold B. Its reading starts with the first prologue, and ends before the last stores.
        const double ends = std::min(all, start_ + profile_.prologue + area_ * profile_.lone_store);
        return ends + smooth_max(all - ends, std::max(reading_b_ - profile_.prologue, 0.0));
    }

private:
    [[nodiscard]] double multistage(std::int64_t tiles, double steps) const {
        const auto rounds = static_cast<double>(ceil_div(tiles, groups_per_unit(unit_, job_, tile_)));
        const double in_turn =
            rounds * (profile_.prologue + steps * tile_.lone_step + area_ * profile_.lone_store + heavy_);
        const double stores = stored_ * static_cast<double>(size_of(job_.dst.info.type)) * profile_.shared_store;
        const double together =
            profile_.shared_prologue + static_cast<double>(tiles) * (steps * tile_.shared_step + stores);
        return start_ + std::max(in_turn, together);
    }

    /// The producer runs ahead, so only the first tile has a prologue.
    [[nodiscard]] double specialized(double tiles, double steps) const {
        const bool takes_turns = tile_.schedule == Schedule::pingpong;
        const double adrift = takes_turns ? static_cast<double>(tile_.n) * std::min(steps, 32.0) * profile_.drift : 0;
        const double mainloop = steps * (tiles > 1 ? smooth_max(tile_.shared_step, adrift) : tile_.lone_step);
        const double alone = mainloop + area_ * profile_.lone_store + heavy_ / 2;
        const double in_turn =
            std::max(mainloop, (mainloop + profile_.turn + stored_ * profile_.hidden_store + heavy_ / 2) / 2);
        const double together = alone + std::max(profile_.prologue - mainloop, 0.0); // A short loop hides little.
        return start_ + profile_.prologue + alone + (tiles - 1) * (takes_turns ? in_turn : together);
    }

    const ComputeUnit& unit_;
    const TensorProfile& profile_;
    const MatMul& job_;
    MmaTile tile_;
    double area_, own_results_, start_, stored_, reading_b_, heavy_ = 0;
};

} // namespace

std::int64_t step_of(const MatMul& job) {
    return MmaTile::row_bytes / static_cast<std::int64_t>(size_of(job.a.info.type));
}

bool has_misaligned_rows(const MatMul& job, std::int64_t pitch) {
    return !job.window && pitch > step_of(job) && pitch * size_of(job.a.info.type) % sector_bytes != 0;
}

bool reads_staged_weights(const MatMul& job, const MmaTile& tile) {
    return !job.blocks && tile.uses_wgmma() && (job.gate || stages_its_weights(job));
}

bool stores_directly(const MatMul& job, bool b_is_interleaved, std::int64_t lanes) {
    return b_is_interleaved && lanes == 8 && size_of(job.dst.info.type) == 2;
}

std::int64_t groups_per_unit(const ComputeUnit& unit, const MatMul& job, const MmaTile& tile) {
    return tile.is_specialized() ? 1 : unit.groups_at_once(tile.threads() * tile.registers(job), tile.local_bytes(job));
}

SplitKEstimate estimate_tile(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile) {
    const Costs& costs = device.gpu->costs;
    const TensorProfile& profile = device.gpu->tensor;
    const double growth = static_cast<double>(packing.k) / static_cast<double>(job.k());
    double launches = 1, copying = 0;
    for (const auto& [copies, info] : {std::pair{packing.copies_a, &job.a.info},
                                       {packing.copies_b, &job.b.info},
                                       {reads_staged_weights(job, tile), &job.b.info}})
        if (copies && !info->constant) {
            launches += 1;
            copying += costs.of_bytes((1 + growth) * static_cast<double>(info->bytes()));
        }
    // Other tiles would save a launch: their producer's, or in a sequence their own, as a part of a megakernel.
    if (tile.is_specialized() &&
        ((job.stage.counters && tile.m * tile.n <= MmaTile::small_area) ||
         shares_launch_with_producer(device, job, {.cpu = false, .group_size = 128, .lanes = 4})))
        launches += 1;
    const double maps_buffer = tile.is_specialized() && !job.stage.counters ? profile.maps_buffer : 0;

    // As a rule: the epilogue's lanes are not known yet.
    const bool is_interleaved =
        reads_staged_weights(job, tile) || (!tile.is_specialized() && (!packing.transposes_b || job.b.info.constant));
    const bool is_direct = stores_directly(job, is_interleaved, std::gcd(job.n(), 8));
    const std::int64_t steps = ceil_div(packing.k, step_of(job));
    const std::int64_t count = job.batches() * ceil_div(job.m(), tile.m) * ceil_div(job.n(), tile.columns(job));
    const std::int64_t at_once = groups_per_unit(device.gpu->unit, job, tile), results = job.dst.info.elements();
    const double busy = static_cast<double>(count) / static_cast<double>(device.compute_units);
    const TileCost whole{*device.gpu, job, packing, tile, is_direct, busy},
        split{*device.gpu, job, packing, tile, is_direct, 1};
    const bool in_launch = tile.sums_splits_itself(job);
    const auto time_of = [&](std::int64_t own_steps) {
        const std::int64_t splits = ceil_div(steps, own_steps);
        const std::int64_t per_unit = ceil_div(count * splits, device.compute_units);
        const double sum =
            in_launch ? static_cast<double>(ceil_div(per_unit, at_once)) * costs.of_split_sum(splits * tile.m * tile.n)
                      : costs.launch + profile.partial_sum * static_cast<double>(splits * results);
        const double on_device = copying + launches * costs.launch +
                                 (splits > 1 ? split.of(per_unit, own_steps) + sum : whole.of(per_unit, own_steps));
        return costs.with_host(launches + maps_buffer + (splits > 1 && !in_launch ? 1 : 0), on_device);
    };

    // matmul_mixed.cl needs each share to start with a stage of codes.
    const std::int64_t together = job.blocks ? MmaTile::row_bytes * 8 / job.blocks->bits / step_of(job) : 1;
    const auto share = [&](std::int64_t splits) { return round_up(ceil_div(steps, splits), together); };
    SplitKEstimate best{time_of(share(1)), std::numeric_limits<double>::infinity(), share(2) * step_of(job)};
    for (std::int64_t splits = 2;
         !job.gate && splits <= std::min(steps / 4, max_splits) && count * splits <= 4 * device.compute_units; ++splits)
        if (const double time = time_of(share(splits)); time < best.split)
            best = {best.unsplit, time, share(splits) * step_of(job)};
    return best;
}

} // namespace cleat::detail
