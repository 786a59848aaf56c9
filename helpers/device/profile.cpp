#include "helpers/device/profile.hpp"

namespace cleat::detail {

constexpr GpuProfile hopper{
    .costs = {.enqueue = 6.5,
              .launch = 2.1,
              .macs_per_us = 1.9e5,
              .bytes_per_us = 2.8e6,
              .split_sum = 2.9,
              .unit_bytes_per_us = 8e4},
    .unit = {.registers = 65536, .local_bytes = 228 << 10, .item_registers = 255},
    .winograd = {.element = 35, .weight = 35, .sum = 24, .rows = 64, .columns = 64, .pass_bytes = 256 << 20},
    .simt = {.floats = Sharing::local_memory,
             .bytes = Sharing::local_memory,
             .registers = {16, 8, 8, 8},
             .tiles = {{{"gpu-128x128", 128, 128, 16, 8, 8, 1.0, 0.9},
                        {"gpu-128x64", 128, 64, 16, 8, 8, 0.96, 0.88},
                        {"gpu-64x64", 64, 64, 16, 8, 4, 0.85, 0.78},
                        {"gpu-32x64-sliced", 32, 64, 32, 8, 8, 0.7, 0.65, 4, 192}}},
             .ramp = 0.53,
             .tile_steps = 24,
             .partial_macs = 40,
             .weights_per_us = 7.5e5},
    .tensor =
        {.wgmma_tiles = {{{"wgmma-128x256", 128, 256, 16, 256, 4, true, 0.64, 0.62},
                          {"wgmma-128x128", 128, 128, 16, 128, 3, false, 0.47, 0.48},
                          {"wgmma-128x64", 128, 64, 32, 64, 3, false, 0.36, 0.30},
                          {"wgmma-64x256", 64, 256, 16, 256, 5, true, 0.345, 0.35},
                          {"wgmma-64x128", 64, 128, 16, 128, 3, false, 0.34, 0.235},
                          {"wgmma-64x128-deep", 64, 128, 16, 128, 4, true, 0.32, 0.25},
                          {"wgmma-64x64", 64, 64, 16, 64, 6, true, 0.20, 0.21},
                          {"wgmma-64x32", 64, 32, 16, 32, 8, true, 0.16, 0.15},
                          {"wgmma-128x256-cooperative", 128, 256, 16, 256, 4, true, 0.66, 0.64, Schedule::cooperative},
                          {"wgmma-256x128-cooperative", 256, 128, 32, 128, 4, true, 0.67, 0.66, Schedule::cooperative},
                          {"wgmma-128x224-cooperative", 128, 224, 16, 224, 4, true, 0.57, 0.57, Schedule::cooperative},
                          {"wgmma-128x192-cooperative", 128, 192, 16, 192, 4, true, 0.5, 0.5, Schedule::cooperative},
                          {"wgmma-128x96-cooperative", 128, 96, 16, 96, 7, true, 0.27, 0.31, Schedule::cooperative},
                          {"wgmma-192x96-pingpong", 192, 96, 48, 96, 5, true, 0.4, 0.4, Schedule::pingpong},
                          {"wgmma-128x160-pingpong", 128, 160, 32, 160, 5, true, 0.43, 0.43, Schedule::pingpong},
                          {"wgmma-128x128-pingpong", 128, 128, 32, 128, 6, true, 0.345, 0.37, Schedule::pingpong},
                          {"wgmma-64x256-pingpong", 64, 256, 16, 256, 4, true, 0.35, 0.37, Schedule::pingpong},
                          {"wgmma-64x224-pingpong", 64, 224, 16, 224, 5, true, 0.31, 0.35, Schedule::pingpong},
                          {"wgmma-64x192-pingpong", 64, 192, 16, 192, 6, true, 0.27, 0.34, Schedule::pingpong},
                          {"wgmma-64x160-pingpong", 64, 160, 16, 160, 6, true, 0.23, 0.3, Schedule::pingpong},
                          {"wgmma-64x128-pingpong", 64, 128, 16, 128, 8, true, 0.185, 0.26, Schedule::pingpong},
                          {"wgmma-64x96-pingpong", 64, 96, 16, 96, 9, true, 0.15, 0.22, Schedule::pingpong},
                          {"wgmma-64x64-pingpong", 64, 64, 16, 64, 12, true, 0.125, 0.2, Schedule::pingpong}}},
         .mixed_tiles = {{{"wgmma-256x128-mixed", 256, 128, 256, 16, 4, true, 0.66, 0.68, Schedule::cooperative},
                          {"wgmma-128x192-mixed", 128, 192, 128, 16, 5, true, 0.56, 0.57, Schedule::cooperative},
                          {"wgmma-128x128-mixed", 128, 128, 128, 16, 6, true, 0.4, 0.39, Schedule::cooperative},
                          {"wgmma-64x128-mixed", 64, 128, 64, 16, 9, true, 0.29, 0.29, Schedule::cooperative}}},
         .mma_tiles = {{{"mma-128x128", 128, 128, 64, 64, 3, false, 0.85, 0.78},
                        {"mma-64x64", 64, 64, 32, 32, 3, false, 0.35, 0.25}}},
         .prologue = 1.25,
         .tensor_map = 0.5,
         .maps_buffer = 0.1,
         .shared_prologue = 0.375,
         .start = 0.03,
         .lone_store = 8e-5,
         .shared_store = 5.5e-5,
         .heavy_epilogue = 0.035,
         .hidden_store = 2.4e-4,
         .turn = 0.3,
         .drift = 4.5e-5,
         .direct_store = 0.55,
         .misaligned_row = 0.004,
         .cached_row = 0.0027,
         .straddling_row = 0.0018,
         .partial_sum = 1.2e-6,
         .preference = 2,
         .tall_3xtf32 = 1.5,
         .short_3xtf32 = 1.535},
    .attention = {.wgmma_tiles = {{{"wgmma-128x128", 128, 128, 2, 1.0, 0.9},
                                   {"wgmma-128x64", 128, 64, 3, 0.6, 0.5},
                                   {"wgmma-64x128", 64, 128, 2, 0.7, 0.45},
                                   {"wgmma-64x64", 64, 64, 2, 0.45, 0.26}}},
                  .mma_tiles = {{{"mma-64x64", 64, 64, 2, 0.8, 0.5}}},
                  .prologue = 2},
    .recurrence = {.exchange = 1.2, .row = 0.2},
};

namespace {

/// Hopper's, but for these. Tiles in local memory keep their names, with fewer sums to a work-item if it has few
/// registers.
constexpr GpuProfile portable(Costs costs, Sharing floats, Sharing bytes, RegisterTile registers,
                              bool has_few_registers) {
    GpuProfile profile = hopper;
    profile.costs = costs;
    profile.simt.floats = floats;
    profile.simt.bytes = bytes;
    profile.simt.registers = registers;
    profile.simt.weights_per_us = costs.bytes_per_us / 4;
    profile.winograd.pass_bytes = 32 << 20;
    if (has_few_registers) {
        profile.unit.item_registers = 64;
        profile.simt.tiles = {{{"gpu-128x128", 128, 128, 8, 8, 8, 0.7, 0.4},
                               {"gpu-128x64", 128, 64, 16, 8, 4, 1.0, 1.0},
                               {"gpu-64x64", 64, 64, 16, 4, 4, 0.8, 0.8},
                               {"gpu-32x64-sliced", 32, 64, 32, 4, 4, 0.3, 0.3, 2}}};
    }
    return profile;
}

} // namespace

// Costs are of a typical part, from its data sheet: lanes times clock for a compute unit, and the bus for memory.

// A T4. NVIDIA's tuning guides give Volta and Turing the registers and local memory that Hopper's portable tiles take,
// and `dp4a` does four products in the time of one.
constexpr GpuProfile turing =
    portable({6.5, 3, 8e4, 2.6e5, 3.5, 3e4}, Sharing::local_memory, Sharing::cache, {8, 8, 8, 8}, false);
// An RX 6800, whose compute unit to OpenCL is a work-group processor. AMD's RDNA performance guide advises groups in
// multiples of 64, local memory for shared data, and few enough registers for several waves.
constexpr GpuProfile rdna = portable({8, 4, 2e5, 4.5e5}, Sharing::local_memory, Sharing::cache, {8, 4, 8, 16}, true);
// An Iris Xe, whose compute unit is one EU. Intel's optimization guide gives a thread 4 KB of registers, which is 64
// words for each of 16 work-items; oneDNN's OpenCL products share A across such a sub-group.
constexpr GpuProfile intel_xe = portable({10, 8, 9e3, 5e4}, Sharing::sub_groups, Sharing::cache, {4, 4, 8, 16}, true);
// A Mali-G610. Arm's OpenCL guide says that local memory is ordinary cached memory, and that a work-item has 64
// registers. Arm Compute Library's products have 4 x 4 sums or little more.
constexpr GpuProfile mali = portable({30, 20, 5e4, 1.5e4}, Sharing::cache, Sharing::cache, {4, 4, 8, 8}, true);
// An Adreno 740. Qualcomm's OpenCL guide warns of the cost of barriers, and its own products have 8 x 4 sums.
constexpr GpuProfile adreno = portable({30, 15, 1.5e5, 5e4}, Sharing::cache, Sharing::cache, {8, 4, 8, 16}, true);

constexpr Costs cpu_costs{.enqueue = 10, .launch = 10, .macs_per_us = 3e4, .bytes_per_us = 1e4};
constexpr WinogradProfile cpu_winograd{
    .element = 8, .weight = 12, .sum = 8, .rows = 6, .columns = 16, .pass_bytes = 8 << 20};

// Twelve accumulators, two vectors of B and one of A fill AVX2's sixteen registers.
constinit const CpuProfile avx2{cpu_costs, cpu_winograd, {8, 6, 16, 108, 256, 256}};
constinit const CpuProfile avx512{cpu_costs, cpu_winograd, {16, 6, 64, 108, 256, 256}, {16, 8, 32, 112, 256, 256}};
// A GPU reserves the private arrays for every work-item that it could hold, so there they stay small.
constinit const CpuProfile cpu_on_gpu{cpu_costs, cpu_winograd, {8, 6, 16, 12, 32, 32}};

} // namespace cleat::detail
