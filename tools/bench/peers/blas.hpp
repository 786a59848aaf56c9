// What the BLAS libraries share: the f32 gemm rows, in the terms of their interface.
#pragma once

#include "peers/peer.hpp"
#include "rotation.hpp"

namespace cleat::bench {

/// `batch` dense, row-major products.
struct BlasGemm {
    std::size_t batch, m, n, k;
    HostTensor a;
    HostTensor b;
    bool b_transposed; ///< Stored `[N,K]`.
    TensorInfo c;
    std::size_t sets;

    [[nodiscard]] std::size_t b_rows() const { return b_transposed ? n : k; }
    [[nodiscard]] std::size_t b_columns() const { return b_transposed ? k : n; }
};

struct BlasResult {
    double us;
    HostTensor c;
};

/// Ours may pack a constant B ahead, so the peer gets it both ways round, and the faster counts.
[[nodiscard]] Peer blas_peer(std::string about, std::function<BlasResult(const BlasGemm&)> measure);

} // namespace cleat::bench
