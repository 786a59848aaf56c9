#include "kernels/conv/stem.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_producer.hpp"
#include "kernels/gemm/tensor/matmul_tensor.hpp"
#include "kernels/mma.hpp"
#include "kernels/movement/copy.hpp"

#include <bit>

namespace cleat::detail {

MaybeRejection check_stem(const Device& device, const MatMul& job) {
    if (!is_float(job.a.info.type) || size_of(job.a.info.type) != 2 || !have_one_format(job))
        return cannot("anything but f16 or bf16, under any math");
    const auto fits_mask = [](const WindowAxis& axis) { return axis.kernel_size <= STEM_SIDE && axis.dilation == 1; };
    if (!job.window || job.batches() != 1 || !fits_mask(job.window->y) || !fits_mask(job.window->x))
        return cannot("groups, phases, dilations, and windows of one pixel or with too long a side");
    if (job.k() == 0 || job.k() > 256 || job.n() > 128)
        return cannot("more than 128 filters, or filters that are empty or have over 256 weights");
    if (!device.has_wgmma) // With the largest weights, which take 64 KB.
        return reject_emulated(device, 77 << 10, 128);
    return job.a.info.shape[job.batch_rank() + 1] >= 8 ? would_be_slow("8 channels or more") : MaybeRejection{};
}

void build_stem(Builder& builder, const MatMul& given) {
    MatMul job = with_producer_launched(builder, given);
    if (!flat_b(job))
        job.b = copied_to(builder, job.b, {job.b.info.shape, job.b.info.type});
    job.b = flat_b(job).value();
    arrange_in_stages(builder, job);

    const std::int64_t n = std::max<std::int64_t>(std::bit_ceil(to_uint(job.n())), 32);
    const MmaTile tile{{.name = {},
                        .m = 64,
                        .n = n,
                        .warp_m = 16,
                        .warp_n = n,
                        .stages = 1,
                        .mma_in_flight = false,
                        .lone_step = 0,
                        .shared_step = 0},
                       Capability::wgmma};
    const KernelConfig config = epilogue_config(builder, job, tile, false);
    ProgramSource program = tile_program(builder.device(), job, tile, config, "conv/stem.cl", false);
    program.define("K_BLOCKS", ceil_div(job.k(), 16));
    program.registers = tile.registers(job) + job.k() / 4;
    // They make whole waves whether 2, 3, 4 or 6 fit on a compute unit.
    const std::int64_t groups = 12 * builder.device().compute_units;
    launch_matmul_kernel(builder, job, config, std::move(program), "conv_stem",
                         {.m = tile.m, .n = n, .max_groups = groups});
}

} // namespace cleat::detail
