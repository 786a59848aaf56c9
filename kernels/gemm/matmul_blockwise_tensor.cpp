// The variant for many rows and quantized weights on Hopper's tensor cores.
#include "helpers/arithmetic.hpp"
#include "helpers/text.hpp"
#include "kernels/gemm/matmul_blockwise.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/movement/copy.hpp"

#include <algorithm>
#include <array>

namespace cleat::detail {
namespace {

constexpr std::int64_t tile_lines = 128, blockwise_stages = 3;

/// The tile whose waves take least. A step costs what its rows do, and about as much again as 48 of them.
std::int64_t tile_rows(const Device& device, const MatMul& job) {
    return std::ranges::min(std::array<std::int64_t, 3>{64, 128, 256}, {}, [&](std::int64_t rows) {
        return ceil_div(ceil_div(job.m(), rows) * ceil_div(job.n(), tile_lines), device.compute_units) * (rows + 48);
    });
}

MaybeRejection check_blockwise_tensor(const Device& device, const MatMul& job) {
    if (const MaybeRejection rejection = check_codes_for_tensor_cores(job))
        return rejection;
    if (job.batches() != 1)
        return cannot("a batch that does not fold into the rows");
    if (device.has_wgmma)
        return std::nullopt;
    constexpr std::string_view reason = "the device has no such tensor cores";
    return device.local_memory > (200 << 10) ? only_if_forced(reason) : cannot(reason);
}

void build_blockwise_tensor(Builder& builder, const MatMul& given) {
    const Device& device = builder.device();
    MatMul job = with_producer_launched(builder, given);
    // Whole chunks of 8 rows are loaded. What the padding holds goes only into results that do not exist.
    const std::int64_t pitch = round_up(job.m(), 8), rows = tile_rows(device, job);
    Dims strides(job.a.info.rank(), 0);
    strides.end()[-2] = 1;
    strides.back() = pitch;
    job.a = builder.memoized(job.a, pitch, [&] {
        View transposed = builder.scratch({{job.k(), pitch}, job.a.info.type}).restrided(job.a.info.shape, strides);
        launch_copy(builder, job.a, transposed);
        return transposed;
    });

    const KernelConfig config{.cpu = false, .group_size = 2 * tile_lines, .lanes = 4};
    const bool has_whole_vectors = std::ranges::all_of(std::array{job.bias, job.c, job.dst}, [&](const View& view) {
        return !view || (job.n() % config.lanes == 0 && config.lane_stride(view.info, view.info.rank() - 1).dense != 0);
    });
    ProgramSource program = config.program("gemm/matmul_blockwise_tensor.cl");
    program.define("EMULATE_PTX", device.has_wgmma ? 0 : 1)
        .define("USE_WGMMA", 1)
        .define("WHOLE_VECTORS", has_whole_vectors ? 1 : 0)
        .define("TILE_M", rows)
        .define("TILE_N", tile_lines)
        .define("STAGES", blockwise_stages)
        .define("MMA_K", 16)
        .define("MMA_TYPES", text("f32.{0}.{0}", to_string(job.a.info.type)))
        .define("A_TRANSPOSED", 0)
        .define("B_TRANSPOSED", 0);
    program.needs_sm_90a = device.has_wgmma;
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_blockwise_tensor", {rows, tile_lines});
}

} // namespace

Family<MatMul> blockwise_tensor_family() { return {"wgmma-blockwise", build_blockwise_tensor, check_blockwise_tensor}; }

} // namespace cleat::detail
