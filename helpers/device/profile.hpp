// What the choice of kernels assumes of a family of devices: its costs and its tiles. All times are microseconds.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace cleat::detail {

/// The least that a GPU reads from its second-level cache.
constexpr std::int64_t sector_bytes = 32;

/// The terms that every estimate is made of.
struct Costs {
    double enqueue;      ///< What the host spends on a launch.
    double launch;       ///< What the device does.
    double macs_per_us;  ///< The f32 multiply-adds of one compute unit at its best.
    double bytes_per_us; ///< Of the device's memory.
    /// Adding up the parts of a split K in the same launch: its start, and what the one unit that does it reads.
    double split_sum = 0, unit_bytes_per_us = 1;

    [[nodiscard]] double of_split_sum(std::int64_t sums) const {
        return split_sum + 4 * static_cast<double>(sums) / unit_bytes_per_us;
    }
    [[nodiscard]] double of_macs(double macs) const { return macs / macs_per_us; }
    [[nodiscard]] double of_bytes(double bytes) const { return bytes / bytes_per_us; }
    /// A run of small launches is bound by the host. The device's time still breaks ties.
    [[nodiscard]] double with_host(double launches, double on_device) const {
        return std::max(on_device, launches * enqueue + on_device / 64);
    }
};

/// What the work-groups on one compute unit share.
struct ComputeUnit {
    std::int64_t registers, local_bytes;
    std::int64_t item_registers; ///< The most that a work-item should take.

    /// Of work-groups that take so much each.
    [[nodiscard]] std::int64_t groups_at_once(std::int64_t group_registers, std::int64_t group_local_bytes) const {
        return std::min(registers / group_registers, local_bytes / group_local_bytes);
    }
};

/// What Winograd's transforms are weighed by. Each cost is so many multiply-adds.
struct WinogradProfile {
    double element;             ///< Reading or writing one element of an image or of its transform.
    double weight;              ///< Reading one weight, which no cache is likely to hold.
    double sum;                 ///< The start and end of one result.
    std::int64_t rows, columns; ///< A product is rounded up to these.
    std::int64_t pass_bytes;    ///< The most workspace that transformed images should take.
};

/// Of gemm/matmul_tiled.cl.
struct SimtTile {
    std::string_view name;
    std::int64_t m, n, k;
    std::int64_t item_m, item_n;
    /// Its share of `macs_per_us` on a full device: plain, and under im2col, whose addressing takes registers.
    double efficiency, im2col_efficiency;
    std::int64_t partitions_k = 1;
    double full_occupancy = 384; ///< The work-items that keep a compute unit busy.

    [[nodiscard]] std::int64_t group_size() const { return (m / item_m) * (n / item_n) * partitions_k; }
};

/// Of gemm/matmul_registers.cl: the results of a work-item, and the work-items of a group, down and across.
struct RegisterTile {
    std::int64_t item_m, item_n;
    std::int64_t items_m, items_n;
};

/// Where a portable product keeps the factors that work-items share.
enum class Sharing { local_memory, cache, sub_groups };

struct SimtProfile {
    Sharing floats, bytes; ///< The default for each kind of factor.
    RegisterTile registers;
    std::array<SimtTile, 4> tiles;
    double ramp;           ///< Until a kernel's first loads arrive.
    double tile_steps;     ///< A tile's prologue and epilogue, in steps of one k.
    double partial_macs;   ///< Writing one partial result and reading it back.
    double weights_per_us; ///< What the skinny kernel reads.
};

/// Who copies and who multiplies: all warps do both, in gemm/tensor/matmul_tensor.cl, or as in
/// gemm/tensor/matmul_specialized.cl.
enum class Schedule { multistage, cooperative, pingpong };

struct TensorTile {
    std::string_view name;
    std::int64_t m, n;
    std::int64_t warp_m, warp_n;
    std::int64_t stages;
    /// A step's multiplies run on into the next, at the price of a stage.
    bool mma_in_flight;
    /// The time of a step: alone on its compute unit, and for each of several that fill one or take turns on it.
    double lone_step, shared_step;
    Schedule schedule = Schedule::multistage;

    [[nodiscard]] bool is_specialized() const { return schedule != Schedule::multistage; }
    [[nodiscard]] std::int64_t threads() const { return (m / warp_m) * (n / warp_n) * 32; }
};

struct TensorProfile {
    std::array<TensorTile, 23> wgmma_tiles;
    std::array<TensorTile, 4> mixed_tiles; ///< Of floats by codes.
    std::array<TensorTile, 2> mma_tiles;
    double prologue;        ///< Until a tile's first stage arrives.
    double tensor_map;      ///< What a specialized tile adds to the first one.
    double maps_buffer;     ///< In launches: what the host spends to pass its workspace, outside a sequence.
    double shared_prologue; ///< What of a prologue is not hidden where several tiles share a compute unit.
    double start;           ///< Once in a launch, for each of a work-item's sums: among other kernels, code runs cold.
    double lone_store;      ///< Of one result, by a tile that is alone on its compute unit.
    double shared_store;    ///< Of one byte, by each of several.
    double heavy_epilogue;  ///< Of each of a work-item's results, where it is more than a clamp.
    double hidden_store;    ///< Of one result, by a consumer whose partner multiplies meanwhile.
    double turn;            ///< What else that consumer spends on a tile.
    double drift;           ///< Loading a line of B, for each step of a tile: units that drift share fewer loads.
    double direct_store;    ///< What is left of `shared_store` and `hidden_store` where results need no staging.
    double misaligned_row;  ///< Loading a step of one row of A, where rows start within sectors.
    double cached_row;      ///< The same by a specialized tile, which passes those rows through L1 or hides them.
    double straddling_row;  ///< The same where rows start at sectors, but a step of most lies in two cache lines.
    double partial_sum;     ///< Adding one partial result of a split K.
    double preference;      ///< A portable kernel must be faster by this much.
    /// A step of 3xTF32 over a plain one. B is twice as long, which a tile of under 128 rows feels more.
    double tall_3xtf32, short_3xtf32;
};

/// Of attention/attention_tensor.cl: `m` queries, and `n` keys a step.
struct AttentionTile {
    std::string_view name;
    std::int64_t m, n;
    std::int64_t stages;
    /// The time of a step for heads of 64: alone on its compute unit, and for each of several that fill one.
    double lone_step, shared_step;
};

struct AttentionProfile {
    std::array<AttentionTile, 4> wgmma_tiles;
    std::array<AttentionTile, 1> mma_tiles;
    double prologue; ///< Until a tile's first stage arrives, and from its last step to its end.
};

/// Of rnn/lstm_product.h, each time that a work-group multiplies some rows of the state.
struct RecurrenceProfile {
    double exchange; ///< Until they have come from the other work-groups.
    double row;      ///< The product of one.
};

struct GpuProfile {
    Costs costs;
    ComputeUnit unit;
    WinogradProfile winograd;
    SimtProfile simt;
    TensorProfile tensor;
    AttentionProfile attention;
    RecurrenceProfile recurrence;
};

/// Of gemm/matmul_cpu.cl, in the words of BLIS.
struct Blocking {
    std::int64_t lanes;
    std::int64_t mr, nr;     ///< The accumulators of the microkernel.
    std::int64_t mc, nc, kc; ///< The most that one work-item takes at a time.
};

struct CpuProfile {
    Costs costs;
    WinogradProfile winograd;
    Blocking blocking;
    /// For results whose columns would leave much of its last panel empty.
    Blocking narrow = blocking;
};

/// Fitted to an H100. It serves NVIDIA's cards from Ampere on, and the GPU's variants where a CPU is made to run them.
extern const GpuProfile hopper;
/// From their makers' guidance. None has been measured.
extern const GpuProfile turing, rdna, intel_xe, mali, adreno;
extern const CpuProfile avx2, avx512;
/// For the CPU's variants where a GPU is made to run them.
extern const CpuProfile cpu_on_gpu;

} // namespace cleat::detail
