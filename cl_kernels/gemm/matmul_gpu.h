// How GPU kernels read A and B: in quads, four elements along whichever way the operand is contiguous.
// A_ALONG_K and B_ALONG_K give that way. A_DENSE and B_DENSE say that a quad is one aligned vector, and is either
// wholly inside or wholly outside.
#pragma once

#include "gemm/matmul_split_k.h"

INLINE bool is_along_k(int operand) { return operand == A ? A_ALONG_K : B_ALONG_K; }

INLINE vec load_quad(int operand, SrcPtr tensor, const MatMulArgs* args, const Tile* tile, uint line, uint k) {
    if (operand == A ? A_DENSE : B_DENSE) {
        const Element first = locate(operand, args, tile, line, k);
        return first.in_bounds ? load_centered(operand, args, tensor, first.at) : (vec)0;
    }
    Lanes values;
    UNROLL
    for (int i = 0; i < 4; ++i) {
        const Element element =
            is_along_k(operand) ? locate(operand, args, tile, line, k + i) : locate(operand, args, tile, line + i, k);
        values.lanes[i] = element.in_bounds ? load_one_centered(operand, args, tensor, element.at) : 0;
    }
    return values.whole;
}
