// From the sums of tensor cores to dst.
#pragma once

#include "matmul_tensor_feed.h"

// Tensor cores multiply the stored values. The zero point of each factor is made up for by the sums of the other's
// lines, which the work-items keep between them.
#define OWN_LINES ((LINES + GROUP_SIZE - 1) / GROUP_SIZE)

INLINE void sum_lines(const Feed* feed, uint stage, int totals[OWN_LINES]) {
    UNROLL
    for (int i = 0; i < OWN_LINES; ++i) {
        const uint row = get_local_id(0) + i * GROUP_SIZE;
        const int operand = row < TILE_M ? A : B, type = type_of(operand);
        if (row >= LINES || zero_of(operand == A ? B : A, feed->args) == 0)
            continue;
        UNROLL
        for (uint chunk = 0; chunk < 8; ++chunk) {
            const uint4 words = *(local const uint4*)(feed->shared.bytes + stage + chunk_offset(A, row, chunk));
            totals[i] = sum_of_bytes(type, words.x, sum_of_bytes(type, words.y, totals[i]));
            totals[i] = sum_of_bytes(type, words.z, sum_of_bytes(type, words.w, totals[i]));
        }
    }
}

/// (a - za) (b - zb) is a b, less zb (a - za), less za b. The stages must be idle.
INLINE void subtract_zero_points(const Feed* feed, Sums* sums, const int totals[OWN_LINES], uint products) {
    local uint* const corrections = (local uint*)feed->shared.bytes;
    const uint za = zero_of(A, feed->args), zb = zero_of(B, feed->args);
    UNROLL
    for (int i = 0; i < OWN_LINES; ++i) {
        const uint row = get_local_id(0) + i * GROUP_SIZE;
        if (row < LINES)
            corrections[row] = row < TILE_M ? zb * (totals[i] - products * za) : za * totals[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_SUM (strip, i, 1) {
        const uint2 place = place_in_strip(i) + (uint2)(warp_line(A) + strip * STRIP_SPACING, warp_line(B));
        sums->strips[strip][i] -= corrections[place.x] + corrections[TILE_M + place.y];
    }
}

// A work-item's sums are scattered in pairs. Each warp passes them through a tray of its own in local memory, a piece
// of a strip at a time, and takes them out as whole vectors.
#define PIECE (VEC == 8 && WARP_N >= 64 ? 64 : 32)
#define TRAY_BYTES (16 * PIECE * 4)
#define PIECE_VECTORS (PIECE / VEC)
#define ROW_STEP (32 / PIECE_VECTORS)
#define OWN_VECTORS (16 / ROW_STEP)

typedef JOIN(LANE, 2) LanePair;
typedef JOIN(LANE, 4) LaneQuad;

/// Quads are shuffled within their rows, so that neither the writes nor the reads meet in a bank.
INLINE local lane* in_tray(local lane* tray, uint row, uint column) {
    return tray + row * PIECE + (column ^ row % 4 * 8 ^ column / 32 * 4);
}

INLINE vec take_from_tray(local lane* tray, uint row, uint column) {
#if VEC == 8
    return (vec)(*(local LaneQuad*)in_tray(tray, row, column), *(local LaneQuad*)in_tray(tray, row, column + 4));
#else
    return *(local vec*)in_tray(tray, row, column);
#endif
}

/// The 16 x PIECE results from `row` and `column` on.
INLINE void finish_piece(const EpilogueArgs* args, Results results, uint row, uint column, const lane* sums,
                         local lane* tray) {
    const uint own_row = get_local_id(0) % 32 / PIECE_VECTORS, own_column = get_local_id(0) % PIECE_VECTORS * VEC;
    row += own_row;
    column += own_column;
    const vec bias = load_bias(args, results, column);

    UNROLL
    for (int i = 0; i < PIECE / 2; i += 2)
        *(local LanePair*)in_tray(tray, place_in_strip(i).x, place_in_strip(i).y) = (LanePair)(sums[i], sums[i + 1]);
    join_warp();
    vec values[OWN_VECTORS];
    UNROLL
    for (int i = 0; i < OWN_VECTORS; ++i)
        values[i] = add_bias(args, take_from_tray(tray, own_row + i * ROW_STEP, own_column), bias);
    join_warp();

    // All loads come before the first store, because c may be dst.
    if (has_c(args)) {
        UNROLL
        for (int i = 0; i < OWN_VECTORS; ++i)
            values[i] = add_c(args, results, row + i * ROW_STEP, column, values[i]);
    }
    UNROLL
    for (int i = 0; i < OWN_VECTORS; ++i)
        store_result(args, results, row + i * ROW_STEP, column, with_late_bias(values[i], bias));
}

/// Each piece is taken from the front, and the rest move up. Unrolled, the moves vanish; rolled, which keeps a long
/// output stage to one copy, they leave the sums in registers.
INLINE void finish_tile(const EpilogueArgs* args, Results results, const Tile* tile, Sums* sums, local uchar* trays) {
    lane* const all = (lane*)sums;
#if LONG_OUTPUT_STAGE
    ROLLED
#else
    UNROLL
#endif
    for (int first = 0; first < STRIPS * WARP_N; first += PIECE) {
        finish_piece(args, results, tile->row + warp_line(A) + first / WARP_N * STRIP_SPACING,
                     tile->column + warp_line(B) + first % WARP_N, all,
                     (local lane*)(trays + get_local_id(0) / 32 * TRAY_BYTES));
        UNROLL
        for (int i = PIECE / 2; i < STRIPS * STRIP_SUMS; ++i)
            all[i - PIECE / 2] = all[i];
    }
}
