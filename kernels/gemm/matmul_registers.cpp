// The GPU variants of the matrix product that use no local memory.
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/matmul_quads.hpp"

#include <algorithm>

namespace cleat::detail {
namespace {

constexpr std::int64_t sub_group_size = 16;

enum class Form { plain, sub_groups, dot };

/// With no more work-items across than there are columns for, nor more in all than the device allows.
RegisterTile fitted_registers(const Device& device, const MatMul& job, Form form) {
    RegisterTile tile = device.gpu->simt.registers;
    const std::int64_t items = std::min(tile.items_m * tile.items_n, largest_group(device, 2 * sub_group_size));
    if (form == Form::sub_groups)
        tile = {tile.item_m, quad, 0, sub_group_size};
    else if (job.n() <= tile.items_n * tile.item_n / 2)
        tile.items_n /= 2;
    tile.items_m = items / tile.items_n;
    return tile;
}

/// As far as it takes to give every compute unit a few work-groups, each with enough to do.
std::int64_t k_per_group(const Device& device, const MatMul& job, const Tiling& tiling) {
    constexpr std::int64_t shortest = 256;
    const std::int64_t groups = job.batches() * ceil_div(job.m(), tiling.m) * ceil_div(job.n(), tiling.n);
    const std::int64_t splits = std::clamp<std::int64_t>(2 * device.compute_units / groups, 1, max_splits);
    return std::max(round_up(ceil_div(job.k(), splits), quad * sub_group_size), shortest);
}

bool has_signed_zero_point(const TensorInfo& bytes) {
    return bytes.quantization.zero_point() != (bytes.type == DataType::u8 ? 128 : 0);
}

template <Form Kind>
void build_registers(Builder& builder, const MatMul& given) {
    MatMul job = given;
    job.stage.counters = {}; // To count would take a barrier.
    make_b_readable(builder, job);
    const RegisterTile tile = fitted_registers(builder.device(), job, Kind);
    Tiling tiling{tile.items_m * tile.item_m, tile.items_n * tile.item_n};
    tiling.k = k_per_group(builder.device(), job, tiling);

    const KernelConfig config{.cpu = false, .group_size = tile.items_m * tile.items_n, .lanes = quad};
    ProgramSource program = config.program("gemm/matmul_registers.cl");
    define_quads(program, job, Kind == Form::sub_groups || job.window || is_row_major(job.a.info))
        .define("ITEM_M", tile.item_m)
        .define("ITEM_N", tile.item_n)
        .define("ITEMS_N", tile.items_n)
        .define("K_IN_QUADS", job.k() % quad == 0 ? 1 : 0)
        .define("SUB_GROUPS", Kind == Form::sub_groups ? 1 : 0)
        .define("BYTE_DOTS", multiplies_bytes(job) ? 1 : 0);
    if (multiplies_bytes(job))
        program.define("ZERO_POINTS", has_signed_zero_point(job.a.info) || has_signed_zero_point(job.b.info) ? 1 : 0)
            .define("DOT_PRODUCT", Kind == Form::dot ? builder.device().dot_product : "0");
    launch_matmul_kernel(builder, job, config, std::move(program), "matmul_registers", tiling);
}

MaybeRejection check_sub_groups(const Device& device, const MatMul& job) {
    if (!device.has(Capability::sub_groups))
        return cannot("the device has no sub-groups");
    return sharing_for(device, job) != Sharing::sub_groups ? would_be_slow("the device's cache does as well")
                                                           : MaybeRejection{};
}

MaybeRejection check_dot(const Device& device, const MatMul& job) {
    if (!device.has(Capability::dot_products))
        return cannot("the device has no dot products");
    if (!multiplies_bytes(job))
        return only_if_forced("factors that are not bytes, which it takes as gpu-registers does");
    return device.has_ptx ? MaybeRejection{}
                          : only_if_forced("its instruction has never been run, so it is left to the tuner");
}

} // namespace

Variants<MatMul> register_matmul_variants() {
    return {{"gpu-sub-groups", build_registers<Form::sub_groups>, check_sub_groups},
            {"gpu-dot", build_registers<Form::dot>, check_dot},
            {"gpu-registers", build_registers<Form::plain>}};
}

} // namespace cleat::detail
