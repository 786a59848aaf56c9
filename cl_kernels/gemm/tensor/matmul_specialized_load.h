// How a specialized warp fills a stage: with staged weights by bulk copies, and with any other factor through a tensor
// map. Each copy arrives at the stage's mbarrier.
#pragma once

#include "gemm/tensor/matmul_subtiles.h"
#include "gemm/tensor/matmul_weights.h"

// The lines of one copy. With HAS_GATE, its subtiles and those of B take turns.
#define COPY_LINES(operand)                                                                                            \
    ((operand) == A ? (A_TRANSPOSED ? 64 : TILE_M) : HAS_GATE ? SUBTILE_N : B_TRANSPOSED ? 64 : TILE_N)
#define COPIES_OF(operand) (((operand) == A ? TILE_M : TILE_N) / COPY_LINES(operand))

/// Zeros from past the edge come four times as slowly as rows do, so the last rows of A have a box of their own.
enum { MAP_OF_A, MAP_OF_LAST_ROWS, MAP_OF_B, MAPS };

typedef struct {
    Loader loader;
    Blocks b, gate;
    DstPtr maps;
} Sources;

INLINE TensorMap tensor_map(const Sources* sources, uint which) {
    const MatMulArgs* const args = sources->loader.args;
    const int operand = which == MAP_OF_B ? B : A;
    const OperandLayout layout = operand == A ? args->a : args->b;
    const bool transposed = is_transposed(operand);
    const uint lines = which == MAP_OF_LAST_ROWS ? (layout.lines - 1U) % TILE_M + 1 : COPY_LINES(operand);
    const TensorMap map = {
        sources->maps + 128 * (MAPS * get_group_id(0) + which), operand == A ? sources->loader.a : sources->loader.b,
        transposed ? (uint2)(layout.lines * ELEMENT_SIZE, args->k) : (uint2)(args->k * ELEMENT_SIZE, layout.lines),
        (ulong)(transposed ? layout.k_stride : layout.line_stride) * ELEMENT_SIZE, transposed ? TILE_K : lines};
    return map;
}

INLINE void load_box(const Sources* sources, int operand, uint line, uint k, uint to, uint mbarrier) {
    const Loader* const loader = &sources->loader;
    const bool has_last_rows = loader->tile.row + TILE_M > loader->args->a.lines;
    const TensorMap map = tensor_map(sources, operand == B ? MAP_OF_B : has_last_rows ? MAP_OF_LAST_ROWS : MAP_OF_A);
    const uint2 corner = is_transposed(operand) ? (uint2)(line * ELEMENT_SIZE, k) : (uint2)(k * ELEMENT_SIZE, line);
    const uint matrix = (operand == A ? loader->tile.at.s0 : loader->tile.at.s1) / (MAP_ALIGNMENT / ELEMENT_SIZE);
    cp_async_bulk_tensor(loader->shared, to, &map, (uint3)(corner, matrix), mbarrier);
}

/// The step from `k` on. Lines that are left out keep what they held, which reaches no result.
INLINE void load_operand(const Sources* sources, int operand, uint k, uint stage, uint mbarrier) {
    const Loader* const loader = &sources->loader;
    const MatMulArgs* const args = loader->args;
    EACH (copy, COPIES_OF(operand)) {
        const bool alternates = HAS_GATE && operand == B;
        const uint first =
            (operand == A ? loader->tile.row : loader->tile.column) + copy / (1 + alternates) * COPY_LINES(operand);
        const uint to = stage * STAGE_BYTES + chunk_offset(operand, copy * COPY_LINES(operand), 0);
        if (copy > 0 && first >= (operand == A ? args->a.lines : args->b.lines))
            mbarrier_arrive(loader->shared, mbarrier, true);
        else if (operand == B && B_BULK_COPY)
            cp_async_bulk(loader->shared, to,
                          (copy % 2 == 0 ? sources->b : sources->gate).codes +
                              (ulong)locate(B, args, &loader->tile, first, k).at * ELEMENT_SIZE,
                          bulk_bytes(args, first, COPY_LINES(B)), mbarrier);
        else
            load_box(sources, operand, first, k, to, mbarrier);
    }
}

#if !EMULATE_PTX
/// Memory would be idle for most of a microsecond, until the maps are written. So the consumers of all work-groups
/// share out the start of each row of A, and the first stages of staged weights, which lie together. No two ask for the
/// same bytes: L2 is slow to serve that.
INLINE void prefetch_first_steps(const Loader* loader) {
    const MatMulArgs* const args = loader->args;
    const uint item = get_local_id(0), group = get_group_id(0);
    if (B_BULK_COPY) {
        const uint share = 24 * 1024, elements = min(args->k, STAGES * TILE_K) * args->b.k_stride;
        cp_async_bulk_prefetch(loader->b + group * share, share,
                               item == 0 & (group + 1) * (share / ELEMENT_SIZE) <= elements);
    }
    if (!A_TRANSPOSED) {
        const uint k = item % 4 * (TILE_K / 2);
        const Element element = matrix_element(args->a, item / 4 * (uint)get_num_groups(0) + group, k);
        prefetch_l2(loader->a + (ulong)element.at * ELEMENT_SIZE, element.in_bounds & k < args->k);
    }
}
#endif
