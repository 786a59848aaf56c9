// Filling the stages of a product on tensor cores.
#pragma once

#include "matmul_tensor.h"

/// Where a tile's operands come from, and where they go.
typedef struct {
    const MatMulArgs* args;
    Tile tile;
    Source a, b;
    Shared shared;
    uint signals; ///< One for each stage.
} Feed;

// The work-group copies this many rows at once, and takes as many rounds for a stage.
#define ROUND_ROWS (GROUP_SIZE / 8)
#define ROUNDS ((B_IN_BULK ? TILE_M : LINES) / ROUND_ROWS)
// What does not exist becomes 0, except that an image's padding is its zero point.
#define FILLS (ZERO_POINTS && A_IS_IMAGE)

INLINE int zero_of(int operand, const MatMulArgs* args) { return operand == A ? args->a.zero : args->b.zero; }

/// One of several parts of the step from `k` on.
INLINE void fetch(const Feed* feed, uint k, uint stage, int part, int parts) {
    const uint chunk = get_local_id(0) % 8, own_row = get_local_id(0) / 8;
    const int rounds = (ROUNDS + parts - 1) / parts;
    UNROLL
    for (int i = 0; i < rounds; ++i) {
        const int round = part * rounds + i;
        if (round >= ROUNDS)
            continue;
        const int operand = round * ROUND_ROWS < TILE_M ? A : B;
        const uint rows = round * ROUND_ROWS - (operand == A ? 0 : TILE_M);
        const uint2 place = is_transposed(operand) ? (uint2)(rows / 64 * 64 + chunk * CHUNK, own_row + rows % 64)
                                                   : (uint2)(own_row + rows, chunk * CHUNK);
        const uint line = (operand == A ? feed->tile.row : feed->tile.column) + place.x;
        const Element element = locate(operand, feed->args, &feed->tile, line, k + place.y);
        const Source from = (operand == A ? feed->a : feed->b) + (ulong)element.at * ELEMENT_SIZE;
        const uint to = stage * STAGE_BYTES + chunk_offset(operand, own_row, chunk) + rows * ROW_BYTES;
        if (FILLS && operand == A)
            start_copy_or_fill(feed->shared, to, from, element.exists,
                               k + place.y < feed->tile.k_end ? zero_of(A, feed->args) : 0);
        else
            start_copy(feed->shared, to, from, element.exists, operand == A && A_REPEATS);
    }
}

/// With B_IN_BULK, B lies in memory as it will in the stage. Lines past its last keep what they held, which reaches no
/// result.
INLINE void fetch_in_bulk(const Feed* feed, uint k, uint stage) {
    if (!B_IN_BULK || get_local_id(0) != 0)
        return;
    const Element first = locate(B, feed->args, &feed->tile, feed->tile.column, k);
    start_bulk_copy(feed->shared, stage * STAGE_BYTES + TILE_M * ROW_BYTES, feed->b + (ulong)first.at * ELEMENT_SIZE,
                    min((uint)TILE_N, feed->args->b.lines - feed->tile.column) * ROW_BYTES, feed->signals + 8 * stage);
}
