// The one matrix product, which every operator that multiplies runs on.
#pragma once

#include <cleat/math.hpp>

#include "helpers/select/variant.hpp"
#include "kernels/movement/blockwise.hpp"
#include "kernels/movement/quantization.hpp"
#include "kernels/window.hpp"

namespace cleat::detail {

/// Of a matrix whose rows are the pixels of images that are not evenly spaced.
struct PixelGaps {
    std::int64_t width, height;
    /// The elements between where the row stride leads and where the next line starts; and the further ones before
    /// the next image.
    std::int64_t after_line, after_image;
};

class Producer;

/// `dst = stage(alpha a b + bias + beta c)`. The matrices start with the same batch axes, already broadcast.
/// Integer factors have one zero point each, and no `alpha`. Only matmul_zero_points.hpp gives them a `c`.
struct MatMul {
    /// `[batch..., M, K]`; or, under a window, images `[batch..., N, C, H, W]` that stand for their im2col matrix.
    View a;
    /// `[batch..., K..., N]`, where several axes may make up K: under a window, `kh`, `kw` and `C`.
    View b;
    View bias{};                         ///< Optional, `[batch item, N]`, as are the multipliers of the stage.
    View c{};                            ///< Optional, `[batch..., M, N]`.
    View dst;                            ///< `[batch..., M, N]`.
    std::optional<PixelGaps> dst_gaps{}; ///< The alignment of `dst` must hold across them.
    std::optional<Window> window{};
    Phases phases{}; ///< If they shift the window, they are the batch.
    float alpha = 1;
    float beta = 1;
    OutputStage stage{};
    Math math = Math::f32;
    /// If `b` lies as in the stages of the tensor cores, the elements of a step.
    std::int64_t b_stage_k = 0;
    bool b_is_interleaved = false;              ///< And whether its lines are in the order of INTERLEAVED.
    std::shared_ptr<const Producer> producer{}; ///< Optional.
    /// If the weights are quantized in blocks. `b` then has the same codes, as `[batch..., bytes, N]`.
    std::optional<Blocks> blocks{};
    /// Optional: as in Fusion.
    std::shared_ptr<const MatMul> gate{};

    [[nodiscard]] bool uses_3xtf32() const { return math == Math::split && a.info.type == DataType::f32; }
    [[nodiscard]] std::size_t batch_rank() const { return dst.info.rank() - 2; }
    [[nodiscard]] std::int64_t m() const { return dst.info.shape[batch_rank()]; }
    [[nodiscard]] std::int64_t n() const { return dst.info.shape.back(); }
    [[nodiscard]] std::int64_t k() const;
    [[nodiscard]] std::int64_t batches() const { return dst.info.elements() / (m() * n()); }
};

/// The most products of bytes, less their zero points, whose sum always fits in 32 bits and in whole steps of any tile.
inline constexpr std::int64_t longest_integer_sum = 32768;

/// The most rows that the skinny variants take.
inline constexpr std::int64_t skinny_rows = 4;

const Variants<MatMul>& matmul_variants();
/// The same, after one that takes only floats.
const Variants<MatMul>& gemm_variants();

/// A batch that shares its B is one taller product, if its rows are evenly spaced.
MatMul with_batch_folded(const MatMul& job);

/// The job of the gate that has been fused to `job`, but for its weights.
MatMul gate_of(const Builder& builder, const MatMul& job);

/// Makes a bias of a `c` that is one row, and a bias and a `c` of what the epilogue starts by adding.
void take_addends(MatMul& job);

/// Puts a product of plain matrices, with no window or gaps, in its best form, and builds the best variant for that.
void launch_matmul(Builder& builder, MatMul job, const Variants<MatMul>& variants = matmul_variants());

/// `[N]` as the same row for every batch item. An absent view stays absent.
View for_every_batch(const View& row);

} // namespace cleat::detail
