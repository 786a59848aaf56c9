// What a tile of a product on tensor cores takes of a compute unit, and for how long.
#pragma once

#include "kernels/gemm/matmul_core.hpp"
#include "kernels/gemm/tensor/matmul_pack.hpp"

namespace cleat::detail {

/// A tile, with the instruction that it is for.
struct MmaTile : TensorTile {
    static constexpr std::int64_t row_bytes = 128, code_stages = 3, small_area = 64 * 64;

    Capability instruction;

    [[nodiscard]] bool uses_wgmma() const { return instruction == Capability::wgmma; }
    [[nodiscard]] bool is_small() const { return !is_specialized() && m * n <= small_area; }
    /// With the consumers' staging tiles, the mbarriers, and the driver's own kilobyte.
    [[nodiscard]] std::int64_t local_bytes(const MatMul& job) const {
        constexpr std::int64_t staging_tile = 4096;
        const std::int64_t weights = (job.blocks ? code_stages : stages) * n * row_bytes;
        return stages * m * row_bytes + weights + (is_specialized() ? (job.blocks ? n / 16 : 8) * staging_tile : 0) +
               2048;
    }
    /// For a work-item's sums, and for all else.
    [[nodiscard]] std::int64_t registers(const MatMul& job) const {
        return m * n / threads() * (job.uses_3xtf32() ? 2 : 1) + 64;
    }
    /// Of dst. A gate takes half of the lines.
    [[nodiscard]] std::int64_t columns(const MatMul& job) const { return job.gate ? n / 2 : n; }
    /// Where rows of A are misaligned. Small tiles keep to one program, and the largest hide a tensor map's slowness.
    [[nodiscard]] bool caches_odd_rows(const MatMul& job) const {
        return uses_wgmma() && !is_small() && !job.blocks && !(is_specialized() && m > 64 && n >= 192);
    }
    [[nodiscard]] bool sums_splits_itself(const MatMul& job) const {
        return !is_specialized() && sums_splits_in_launch(job, m, n);
    }
};

/// The products of one step.
std::int64_t step_of(const MatMul& job);

/// Whether every other row of A starts within a sector, with `pitch` elements from each to the next.
bool has_misaligned_rows(const MatMul& job, std::int64_t pitch);

/// Whether B is arranged in stages for the tile. A gate always is.
bool reads_staged_weights(const MatMul& job, const MmaTile& tile);

/// Whether results go from the accumulators to dst with no staging, where the epilogue has vectors of `lanes`.
bool stores_directly(const MatMul& job, bool b_is_interleaved, std::int64_t lanes);

std::int64_t groups_per_unit(const ComputeUnit& unit, const MatMul& job, const MmaTile& tile);

/// By a model of the busiest compute unit.
SplitKEstimate estimate_tile(const Device& device, const MatMul& job, const Packing& packing, const MmaTile& tile);

} // namespace cleat::detail
