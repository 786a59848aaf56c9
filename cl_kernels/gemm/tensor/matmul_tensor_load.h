// Filling the stages of a product on tensor cores.
#pragma once

#include "gemm/tensor/matmul_tensor.h"

/// Where a tile's operands come from, and where they go.
typedef struct {
    const MatMulArgs* args;
    Tile tile;
    SrcPtr a, b;
    SharedMemory shared;
    uint mbarriers; ///< One for each stage.
} Loader;

// So many work-items copy so many rows at once, and take so many rounds for a stage.
#define COPYING_ITEMS (IS_SPECIALIZED ? 128 : GROUP_SIZE)
#define ROUND_ROWS (COPYING_ITEMS / 8)
#define ROUNDS ((B_BULK_COPY ? TILE_M : LINES) / ROUND_ROWS)

INLINE int zero_point_of(int operand, const MatMulArgs* args) {
    return operand == A ? args->a.zero_point : args->b.zero_point;
}

enum { ONLY_A = 1 << A, ONLY_B = 1 << B, A_AND_B = ONLY_A | ONLY_B };

/// One of several parts of the step from `k` on. What does not exist becomes 0, but for an image's padding with
/// PADS_WITH_ZERO_POINT.
///
/// With A_MISALIGNED, odd rows start halfway through a sector, and only L1 fetches such rows at full speed. It has no
/// room for the others too, so warps take even rows and odd ones by turns.
INLINE void load_stage(const Loader* loader, int operands, uint k, uint stage, int part, int parts) {
    const uint chunk = get_local_id(0) % 8, octet = (IS_SPECIALIZED ? get_local_id(0) % 128 : get_local_id(0)) / 8;
    const uint own_row = A_MISALIGNED ? octet / 8 * 8 + octet % 4 * 2 + octet / 4 % 2 : octet;
    const bool cache_l1 = A_MISALIGNED ? own_row % 2 == 1 : A_CACHE_L1;
    const int rounds = (ROUNDS + parts - 1) / parts;
    UNROLL
    for (int i = 0; i < rounds; ++i) {
        const int round = part * rounds + i;
        const int operand = round * ROUND_ROWS < TILE_M ? A : B;
        if (round >= ROUNDS || (operands >> operand & 1) == 0)
            continue;
        const uint rows = round * ROUND_ROWS - (operand == A ? 0 : TILE_M);
        const uint2 coord = is_transposed(operand) ? (uint2)(rows / 64 * 64 + chunk * CHUNK, own_row + rows % 64)
                                                   : (uint2)(own_row + rows, chunk * CHUNK);
        const uint line = (operand == A ? loader->tile.row : loader->tile.column) +
                          (operand == B && STAGE_IS_INTERLEAVED ? INTERLEAVED(coord.x) : coord.x);
        const Element element = locate(operand, loader->args, &loader->tile, line, k + coord.y);
        const SrcPtr from = (operand == A ? loader->a : loader->b) + (ulong)element.at * ELEMENT_SIZE;
        const uint to = stage * STAGE_BYTES + chunk_offset(operand, own_row, chunk) + rows * ROW_BYTES;
        if (PADS_WITH_ZERO_POINT && operand == A)
            cp_async_or_fill(loader->shared, to, from, element.in_bounds,
                             k + coord.y < loader->tile.k_end ? zero_point_of(A, loader->args) : 0);
        else
            cp_async(loader->shared, to, from, element.in_bounds, operand == A && cache_l1);
    }
}

/// The bytes of a step of B from line `first` on, in a copy of `most` lines. Interleaved groups are whole.
INLINE uint bulk_bytes(const MatMulArgs* args, uint first, uint most) {
    const uint group = B_INTERLEAVED ? INTERLEAVED_GROUP : 1;
    return min(most, (args->b.lines - first + group - 1) / group * group) * ROW_BYTES;
}

/// With B_BULK_COPY, B lies in memory as it will in the stage. Lines past its last keep what they held, which reaches
/// no result.
INLINE void load_stage_bulk(const Loader* loader, uint k, uint stage) {
    if (!B_BULK_COPY || get_local_id(0) != 0)
        return;
    const Element first = locate(B, loader->args, &loader->tile, loader->tile.column, k);
    cp_async_bulk(loader->shared, stage * STAGE_BYTES + TILE_M * ROW_BYTES, loader->b + (ulong)first.at * ELEMENT_SIZE,
                  bulk_bytes(loader->args, loader->tile.column, TILE_N), loader->mbarriers + 8 * stage);
}
