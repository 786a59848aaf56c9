// The one matrix product, which every operator that multiplies runs on.
#pragma once

#include <cleat/math.hpp>

#include "helpers/runtime/variant.hpp"
#include "kernels/quantization.hpp"
#include "kernels/window.hpp"

namespace cleat::detail {

/// `dst = stage(alpha a b + bias + beta c)`. The matrices start with the same batch axes, already broadcast.
/// Integer factors have one zero point each, and no `alpha` or `c`.
struct MatMul {
    /// `[batch..., M, K]`; or, under a window, images `[batch..., N, C, H, W]` that stand for their im2col matrix.
    View a;
    /// `[batch..., K..., N]`, where several axes may make up K: under a window, `kh`, `kw` and `C`.
    View b;
    View bias{}; ///< Optional, `[batch item, N]`, as are the multipliers of the stage.
    View c{};    ///< Optional, `[batch..., M, N]`.
    View dst;    ///< `[batch..., M, N]`.
    std::optional<Window> window{};
    float alpha = 1;
    float beta = 1;
    OutputStage stage{};
    Math math = Math::f32;

    [[nodiscard]] bool splits_factors() const { return math == Math::split && a.info.type == DataType::f32; }
    [[nodiscard]] std::size_t batch_rank() const { return dst.info.rank() - 2; }
    [[nodiscard]] std::int64_t m() const { return dst.info.shape[batch_rank()]; }
    [[nodiscard]] std::int64_t n() const { return dst.info.shape.back(); }
    [[nodiscard]] std::int64_t k() const;
    [[nodiscard]] std::int64_t batches() const { return dst.info.elements() / (m() * n()); }
};

/// The most rows that the skinny variants take.
inline constexpr std::int64_t skinny_rows = 4;

const Variants<MatMul>& matmul_variants();

/// Puts a product of plain matrices in its best form, and builds the best variant for that.
void launch_product(Builder& builder, const MatMul& job);

/// `[N]` as the same row for every batch item. An absent view stays absent.
View for_every_batch(const View& row);

} // namespace cleat::detail
