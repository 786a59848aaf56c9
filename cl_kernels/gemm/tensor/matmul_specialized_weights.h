// How the producer of matmul_specialized.cl fills the B of a stage: by bulk copies, or by dequantizing codes.
#pragma once

#include "gemm/tensor/matmul_tensor_epilogue.h"
#include "gemm/tensor/matmul_weights.h"

/// Which column of dst a line of the stage is for.
INLINE uint column_of(const Loader* loader, uint line) {
    return loader->tile.column + (HAS_GATE ? line / SUBTILE_LINES * SUBTILE_N + line % SUBTILE_N : line);
}

/// Producers follow the two consumers, or under emulation are the first work-items.
INLINE uint producer_item(void) { return get_local_id(0) % 256; }

#ifndef BLOCK_SIZE

#define PRODUCER_THREADS 32
#define PRODUCER_REGISTERS 40
#define UNROLL_PRODUCER NO_UNROLL
#define COPY_LINES (HAS_GATE ? SUBTILE_N : TILE_N)
#define B_ARRIVALS (TILE_N / COPY_LINES)

typedef struct {
    Blocks b, gate;
} Weights;

INLINE void start_weights(const Loader* loader, Weights* weights) {}

INLINE void load_stage_weights(const Loader* loader, Weights* weights, uint k, uint stage) {
    if (producer_item() != 0)
        return;
    EACH (copy, B_ARRIVALS) {
        const uint first = column_of(loader, copy * COPY_LINES), full = loader->mbarriers + 8 * stage;
        const SrcPtr from = (copy % 2 == 0 ? weights->b : weights->gate).codes +
                            (ulong)locate(B, loader->args, &loader->tile, first, k).at * ELEMENT_SIZE;
        if (first < loader->args->b.lines)
            cp_async_bulk(loader->shared, stage * STAGE_BYTES + chunk_offset(B, copy * COPY_LINES, 0), from,
                          min((uint)COPY_LINES, loader->args->b.lines - first) * ROW_BYTES, full);
        else
            mbarrier_arrive(loader->shared, full, true);
    }
}

#else

#define PRODUCER_THREADS (EMULATE_PTX ? 128 : GROUP_SIZE - 256)
#define PRODUCER_REGISTERS (PRODUCER_THREADS == 128 ? 88 : 64)
// Two steps at a time save moving the chunks, which would be to wait for them.
#define UNROLL_PRODUCER UNROLL_BY(2)
#define B_ARRIVALS PRODUCER_THREADS
#define LINE_CHUNKS (TILE_K / CHUNK_K)
#define ROUND_LINES (PRODUCER_THREADS / LINE_CHUNKS)
#define OWN_CHUNKS (TILE_N / ROUND_LINES)

/// Each work-item takes chunks of codes through its registers, a step ahead.
typedef struct {
    Blocks b, gate;
    WeightChunk next[OWN_CHUNKS];
} Weights;

INLINE uint own_line(int round) { return round * ROUND_LINES + producer_item() / LINE_CHUNKS; }
INLINE uint own_k(void) { return get_local_id(0) % LINE_CHUNKS * CHUNK_K; }

INLINE void load_chunks(const Loader* loader, Weights* weights, uint k) {
    EACH (round, OWN_CHUNKS) {
        const bool is_gate = HAS_GATE && own_line(round) / SUBTILE_N % 2 == 1;
        weights->next[round] = load_weights(loader->args, &loader->tile, is_gate ? weights->gate : weights->b,
                                            column_of(loader, own_line(round)), k + own_k(), true);
    }
}

INLINE void start_weights(const Loader* loader, Weights* weights) {
    load_chunks(loader, weights, loader->tile.k_begin);
}

INLINE void load_stage_weights(const Loader* loader, Weights* weights, uint k, uint stage) {
    WeightChunk chunks[OWN_CHUNKS];
    EACH (round, OWN_CHUNKS) {
        chunks[round] = weights->next[round];
    }
    load_chunks(loader, weights, k + TILE_K);
    EACH (round, OWN_CHUNKS) {
        EACH (octet, CHUNK_K / 8) {
            const uint4 pairs = weight_pairs(&chunks[round], octet); // Not yet in the order of K.
            const uint2 lows = pairs.xz & 0xFFFF | pairs.yw << 16, highs = pairs.xz >> 16 | pairs.yw & 0xFFFF0000;
            const uint at = stage * STAGE_BYTES + chunk_offset(B, own_line(round), own_k() / 8 + octet);
            *(local uint4*)(loader->shared.bytes + at) =
                BITS == 4 ? (uint4)(lows, highs) : (uint4)(lows.x, highs.x, lows.y, highs.y);
        }
    }
    mbarrier_arrive(loader->shared, loader->mbarriers + 8 * stage, true);
}

#endif
