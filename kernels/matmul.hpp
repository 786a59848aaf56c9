// The one matrix product, which gemm and conv2d both run on.
#pragma once

#include <cleat/activation.hpp>

#include "helpers/runtime/variant.hpp"
#include "kernels/window.hpp"

namespace cleat::detail {

/// `dst = activation(alpha a b + bias + beta c)`. Every view starts with the same batch axes, already broadcast.
struct MatMul {
    /// `[batch..., M, K]`; or, under a window, images `[batch..., N, C, H, W]` that stand for their im2col matrix.
    View a;
    /// `[batch..., K..., N]`, where several axes may make up K: under a window, `kh`, `kw` and `C`.
    View b;
    View bias{}; ///< Optional, `[batch, N]`, with just one batch axis.
    View c{};    ///< Optional, `[batch..., M, N]`.
    View dst;    ///< `[batch..., M, N]`.
    std::optional<Window> window{};
    float alpha = 1;
    float beta = 1;
    Activation activation{};

    [[nodiscard]] std::size_t batch_rank() const { return dst.info.rank() - 2; }
    [[nodiscard]] std::int64_t m() const { return dst.info.shape[batch_rank()]; }
    [[nodiscard]] std::int64_t n() const { return dst.info.shape.back(); }
    [[nodiscard]] std::int64_t k() const;
    [[nodiscard]] std::int64_t batches() const { return dst.info.elements() / (m() * n()); }
};

/// The most rows that the skinny variants take.
inline constexpr std::int64_t skinny_rows = 4;

const Variants<MatMul>& matmul_variants();

} // namespace cleat::detail
