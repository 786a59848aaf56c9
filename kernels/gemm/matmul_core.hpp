// The host's side of cl_kernels/gemm/matmul.h: what the variants of the matrix product share.
#pragma once

#include "cl_kernels/args/matmul.h"
#include "kernels/arguments.hpp"
#include "kernels/gemm/matmul.hpp"

namespace cleat::detail {

Variants<MatMul> tensor_matmul_variants();
Family<MatMul> gemv_family();
/// Each launches a job together with its gate, if it has the variant for that.
bool try_gated_gemv(Builder& builder, const MatMul& job);
bool try_gated_tiles(Builder& builder, const MatMul& job);
Variants<MatMul> gpu_matmul_variants();
Variants<MatMul> cpu_matmul_variants();

/// Its first member takes one row at a time.
void build_gpu_skinny(Builder& builder, MatMul job, std::size_t member);

/// Each tile is two members of its family: with K whole, and then with K split.
template <class Tiles>
std::vector<const Variant*> with_split_k_forms(const Tiles& tiles) {
    std::vector<const Variant*> members;
    for (const auto& tile : tiles)
        members.insert(members.end(), 2, &find_variant(tile.name));
    return members;
}

inline constexpr std::int64_t max_splits = 64;

/// The microseconds that a tile would take in each of those forms.
struct SplitKEstimate {
    double unsplit;
    double split; ///< Infinite if no split is worth weighing.
    std::int64_t split_k;
};

/// What the best portable GPU variant would take, with the host's time.
double portable_microseconds(const Device& device, const MatMul& job);

MaybeRejection check_skinny(const Device& device, const MatMul& job);

/// B as `[batch..., K, N]`, if the axes of K are evenly spaced.
std::optional<View> flat_b(const MatMul& job);

/// For a dense copy of an operand. The batch axes that it shares have size 1, so that it is copied once.
TensorInfo layout_of_copy(const MatMul& job, const View& operand, Dims shape);

/// B copied to the workspace as `[batch..., panel, K, width]`, with zeros after its last column.
/// The result has the shape `[batch..., K, width]`: that of the first panel.
View packed_b(Builder& builder, const MatMul& job, std::int64_t width);

/// Whether the last axis of a matrix is more nearly contiguous than the one before it.
bool is_row_major(const TensorInfo& matrix);

/// How a product is dealt out to work-groups.
struct Tiling {
    std::int64_t m, n;
    /// Products to each work-group; 0 for all. Less than K makes partial results in the workspace.
    std::int64_t k = 0;
    /// For a kernel whose work-groups take tile after tile.
    std::int64_t max_groups = max_elements;
    /// For a kernel with grouped rasterization: the rows of tiles in a group.
    std::int64_t group_m = 1;
    /// The kernel has registers to spare, so one program serves K whole and K split.
    bool has_one_program = false;
    /// Optional: room for those of each work-group, which is the last tensor of a kernel that makes them.
    View tensor_maps{};
};

/// Whether the parts of a split K are added up by cl_kernels/gemm/matmul_split_k.h, and not by a launch of its own.
bool sums_splits_in_launch(const MatMul& job, std::int64_t tile_m, std::int64_t tile_n);

/// `Tiling::k`, or fewer where a sum that is to be requantized might pass 32 bits. Partial results add up in 64.
std::int64_t k_per_split(const MatMul& job, std::int64_t k);

/// `job.b` has one axis for K. `program` is `config`'s, with the kernel's own defines.
void launch_matmul_kernel(Builder& builder, const MatMul& job, const KernelConfig& config, ProgramSource program,
                          std::string_view kernel, Tiling tiling);

} // namespace cleat::detail
