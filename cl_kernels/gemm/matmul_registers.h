// The factors and sums of matmul_registers.cl. A Quad is four elements of a line: a vector, or with BYTE_DOTS a word of
// signed bytes.
#pragma once

#include "gemm/matmul_gpu.h"

typedef struct {
    Lanes acc[ITEM_M][ITEM_N / 4];
#if BYTE_DOTS && ZERO_POINTS
    int of_rows[ITEM_M], of_columns[ITEM_N];
#endif
} Sums;

/// Where every quad is whole, a line past the last may repeat another, which spares the loop all its checks.
INLINE bool needs_no_checks(int operand) { return K_IN_QUADS && (operand == A ? A_DENSE && !A_IS_IM2COL : B_DENSE); }

INLINE Element locate_quad(int operand, const MatMulArgs* args, const Tile* tile, uint line, uint k) {
    if (!needs_no_checks(operand))
        return locate(operand, args, tile, line, k);
    const uint lines = operand == A ? args->a.lines : args->b.lines;
    Element element = locate(operand, args, tile, min(line, lines - (is_along_k(operand) ? 1 : 4)), k);
    element.in_bounds = true;
    return element;
}

#if BYTE_DOTS

#include "arch/dot_product.h"

typedef uint Quad;

#define ONES 0x01010101U

/// What does not exist is the zero point.
INLINE Quad load_in_memory_order(int operand, SrcPtr tensor, const MatMulArgs* args, const Tile* tile, uint line,
                                 uint k) {
    const uchar zero = operand == A ? args->a.zero_point : args->b.zero_point;
    uint word = 0;
    if (operand == A ? A_DENSE : B_DENSE) {
        const Element first = locate_quad(operand, args, tile, line, k);
        word = first.in_bounds ? *(global const uint*)(tensor + first.at) : zero * ONES;
    } else {
        EACH (i, 4) {
            const Element element = is_along_k(operand) ? locate(operand, args, tile, line, k + i)
                                                        : locate(operand, args, tile, line + i, k);
            word |= (uint)(element.in_bounds ? tensor[element.at] : zero) << 8 * i;
        }
    }
    return type_of(operand) == u8 ? word ^ 128 * ONES : word;
}

#define LANES_OF as_uchar4
#define QUAD_OF(a, b, c, d) as_uint((uchar4)(a, b, c, d))

INLINE void accumulate(const Quad rows[ITEM_M], const Quad columns[4], int j, Sums* sums) {
    UNROLL
    for (int i = 0; i < ITEM_M; ++i)
        EACH (lane, 4) {
            sums->acc[i][j].lanes[lane] = dot_bytes(rows[i], columns[lane], sums->acc[i][j].lanes[lane]);
        }
#if ZERO_POINTS
    EACH (i, j == 0 ? ITEM_M : 0) {
        sums->of_rows[i] = dot_bytes(rows[i], ONES, sums->of_rows[i]);
    }
    EACH (lane, 4) {
        sums->of_columns[4 * j + lane] = dot_bytes(columns[lane], ONES, sums->of_columns[4 * j + lane]);
    }
#endif
}

/// (a - za) (b - zb) is a b, less zb (a - za), less za b.
INLINE void finish_sums(const MatMulArgs* args, const Tile* tile, Sums* sums) {
#if ZERO_POINTS
    const uint za = signed_zero_point(A, args), zb = signed_zero_point(B, args);
    const uint products = (tile->k_end - tile->k_begin + 3) / 4 * 4;
    EACH (i, ITEM_M) {
        EACH (j, ITEM_N) {
            sums->acc[i][j / 4].lanes[j % 4] -= zb * (sums->of_rows[i] - products * za) + za * sums->of_columns[j];
        }
    }
#endif
}

#else

typedef vec Quad;

INLINE Quad load_in_memory_order(int operand, SrcPtr tensor, const MatMulArgs* args, const Tile* tile, uint line,
                                 uint k) {
    return needs_no_checks(operand) ? load_centered(operand, args, tensor, locate_quad(operand, args, tile, line, k).at)
                                    : load_quad(operand, tensor, args, tile, line, k);
}

#define LANES_OF
#define QUAD_OF(a, b, c, d) (vec)(a, b, c, d)

INLINE void accumulate(const Quad rows[ITEM_M], const Quad columns[4], int j, Sums* sums) {
    EACH (i, ITEM_M) {
        EACH (lane, 4) {
            const vec a = rows[i], b = columns[lane];
            scalar_t* const sum = &sums->acc[i][j].lanes[lane];
            *sum = *sum + a.s0 * b.s0 + a.s1 * b.s1 + a.s2 * b.s2 + a.s3 * b.s3;
        }
    }
}

INLINE void finish_sums(const MatMulArgs* args, const Tile* tile, Sums* sums) {}

#endif

/// A quad from `k` on, of each of four lines.
INLINE void load_lines(int operand, SrcPtr tensor, const MatMulArgs* args, const Tile* tile, uint line, uint k,
                       Quad lines[4]) {
    Quad loaded[4];
    EACH (i, 4) {
        const bool along_k = is_along_k(operand);
        loaded[i] = load_in_memory_order(operand, tensor, args, tile, line + (along_k ? i : 0), k + (along_k ? 0 : i));
    }
#define LINE(i)                                                                                                        \
    is_along_k(operand) ? loaded[i]                                                                                    \
                        : QUAD_OF(LANES_OF(loaded[0]).s##i, LANES_OF(loaded[1]).s##i, LANES_OF(loaded[2]).s##i,        \
                                  LANES_OF(loaded[3]).s##i)
    lines[0] = LINE(0);
    lines[1] = LINE(1);
    lines[2] = LINE(2);
    lines[3] = LINE(3);
}
