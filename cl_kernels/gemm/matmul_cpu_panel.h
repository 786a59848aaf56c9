// How a panel of B meets a staged row of A in the CPU's microkernel. A step multiplies STEP elements of the row into
// each lane: one float, or with DOT_BYTES four bytes.
#pragma once

#include "gemm/matmul_cpu.h"

#define PANEL_VECS (NR / VEC)

#if DOT_BYTES

// The instruction takes A unsigned and B signed. The zero points move with them, and then
//     sum (a - a0)(b - b0) = sum a b - a0 sum b - b0 sum (a - a0)
// whose last two terms, one for each column and one for each row, are what the sums start from.
#define STEP 4
typedef vec Sums;
typedef int __attribute__((aligned(1))) Quad;

/// Each lane adds the products of its four unsigned bytes of `a` and signed bytes of `b`.
INLINE Sums multiply_add(Sums a, Sums b, Sums sums) {
#if HAS_VNNI && defined(__AVX512F__)
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#else
    for (int shift = 0; shift < 32; shift += 8)
        sums += (a >> shift & 0xFF) * (((b >> shift & 0xFF) ^ 0x80) - 0x80);
#endif
    return sums;
}

INLINE Sums factor_at(const Staged* row, size_t step) { return ((const Quad*)row)[step]; }

/// `vector` counts through the panel's steps, of which this has `count` elements. The rest of its bytes are 0.
INLINE Sums load_columns(const MatMulArgs* args, SrcPtr panel, size_t vector, uint count) {
    const size_t at = vector / PANEL_VECS * STEP * NR + vector % PANEL_VECS * VEC;
    VECTOR_OF(uint) quads = 0;
    EACH (i, STEP)
        if (i < count)
            quads |= VECTOR_OF(convert_uint)(read_uchar(panel, at + i * NR)) << 8 * i;
    return VECTOR_OF(as_int)(B_TYPE == u8 ? quads ^ 0x80808080U >> 8 * (STEP - count) : quads);
}

INLINE int row_term(const MatMulArgs* args, const Staged* row, uint length) {
    vec sums = 0;
    for (uint i = 0; i < length; i += VEC)
        sums += first_lanes(TO_VEC(*(const unaligned_uchar*)(row + i)) - staged_zero(args), length - i, 0);
    return -signed_zero_point(B, args) * sum_lanes(sums);
}

#else

// Integers are multiplied as floats too, which is faster and exact: 256 products of 255 by 255 stay below 2^24.
#if QUANTIZED && BLOCK_K > 256
#error "integer sums would round"
#endif

#define STEP 1
typedef floats Sums;

INLINE Sums multiply_add(Sums a, Sums b, Sums sums) { return a * b + sums; }

INLINE Sums factor_at(const Staged* row, size_t step) { return row[step]; }

INLINE Sums load_columns(const MatMulArgs* args, SrcPtr panel, size_t vector, uint count) {
    return VECTOR_OF(convert_float)(load_centered(B, args, panel, vector * VEC));
}

#endif

INLINE uint steps_in(uint length) { return (length + STEP - 1) / STEP; }

/// A slice's part of a panel of B. One of another type than its sums may be converted once, for all the strips.
typedef struct {
    SrcPtr stored;
    Sums* converted;
    vec column_terms[PANEL_VECS]; ///< With DOT_BYTES.
} Panel;

/// Each of the `runs` starts a new step.
INLINE void convert_panel(const MatMulArgs* args, uint runs, uint length, Panel* panel) {
    Sums totals[PANEL_VECS] = {(Sums)0};
    Sums* converted = panel->converted;
    for (uint run = 0; run < runs; ++run) {
        const SrcPtr stored = address_of(B_TYPE, panel->stored, run * length * NR);
        for (size_t step = 0; step < steps_in(length); ++step) {
            const uint left = length - step * STEP;
            EACH (j, PANEL_VECS) {
                const size_t vector = step * PANEL_VECS + j;
                *converted = STEP == 1 || left >= STEP ? load_columns(args, stored, vector, STEP)
                                                       : load_columns(args, stored, vector, left);
                totals[j] = multiply_add((Sums)0x01010101, *converted++, totals[j]);
            }
        }
    }
#if DOT_BYTES
    EACH (j, PANEL_VECS)
        panel->column_terms[j] = -staged_zero(args) * totals[j];
#endif
}
