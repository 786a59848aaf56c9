#pragma once

#include <cleat/activation.hpp>
#include <cleat/blockwise.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct GemmBlockwiseOptions {
    std::int64_t bits = BlockwiseOptions{}.bits;
    std::int64_t block_size = BlockwiseOptions{}.block_size;
    Activation activation{};
};

/// `dst[..., M, N] = activation(a[..., M, K] b^T + c)`, where `b` has the codes of a matrix `[N,K]`; see
/// BlockwiseOptions. The optional `c` broadcasts to `dst`.
struct GemmBlockwise : BlockwiseSlots,
                       OperatorType<GemmBlockwise, GemmBlockwiseOptions, Slot::a, Slot::b, BlockwiseSlots::scales> {
    static const Declaration& declaration();
};

} // namespace cleat
