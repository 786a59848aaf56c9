#include "kernels/gemm/matmul_quads.hpp"

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/gemm/tensor/matmul_pack.hpp"

namespace cleat::detail {
namespace {

/// Whether quads along `axis` are aligned vectors that never straddle an edge.
bool has_dense_quads(const TensorInfo& info, std::size_t axis) {
    return info.shape[axis] % quad == 0 && is_vector_aligned(info, axis, quad);
}

} // namespace

void make_b_readable(Builder& builder, MatMul& job) {
    const std::size_t k_axis = job.batch_rank();
    const bool suits_tensor_cores = builder.device().has_mma && size_of(job.b.info.type) <= 2 && have_one_format(job);
    if (suits_tensor_cores && builder.device().has_wgmma && stages_its_weights(job))
        if (const std::optional<Packing> packing = plan_packing(job);
            packing && packing->k == job.k() && !packing->folds_window) {
            job = with_packed_operands(builder, job, {false, packing->copies_b, false, packing->k});
            return arrange_in_stages(builder, job);
        }
    const std::optional<View> b = flat_b(job);
    const bool stays = b && (!b->info.constant || has_dense_quads(b->info, k_axis + 1) ||
                             (suits_tensor_cores && has_dense_quads(b->info, k_axis)));
    job.b = stays ? *b : packed_b(builder, job, round_up(job.n(), quad));
}

ProgramSource& define_quads(ProgramSource& program, const MatMul& job, bool a_along_k) {
    const std::size_t first = job.batch_rank();
    const bool b_along_k = job.b_stage_k > 0 || !is_row_major(job.b.info);
    return program.define("A_ALONG_K", a_along_k ? 1 : 0)
        .define("A_DENSE", has_dense_quads(job.a.info, first + (a_along_k ? 1 : 0)) ? 1 : 0)
        .define("B_ALONG_K", b_along_k ? 1 : 0)
        .define("B_DENSE", job.b_stage_k > 0 || has_dense_quads(job.b.info, first + (b_along_k ? 0 : 1)) ? 1 : 0);
}

bool multiplies_bytes(const MatMul& job) { return is_byte(job.a.info.type) && is_byte(job.b.info.type); }

Sharing sharing_for(const Device& device, const MatMul& job) {
    const SimtProfile& simt = device.gpu->simt;
    const Sharing wanted = multiplies_bytes(job) ? simt.bytes : simt.floats;
    return wanted == Sharing::sub_groups && !device.has(Capability::sub_groups) ? Sharing::cache : wanted;
}

} // namespace cleat::detail
