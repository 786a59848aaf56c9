// Filling the B of a stage from weights that are quantized in blocks. Each work-item of the producer takes chunks of
// codes through its registers, a step ahead.
#pragma once

#include "gemm/matmul_tensor_load.h"
#include "gemm/matmul_weights.h"

#define LINE_CHUNKS (TILE_K / CHUNK_K)
#define ROUND_LINES (128 / LINE_CHUNKS)
#define OWN_CHUNKS (TILE_N / ROUND_LINES)

typedef struct {
    Blocks blocks;
    WeightChunk next[OWN_CHUNKS];
#if X_TWO
    WeightChunk later[OWN_CHUNKS];
#endif
} Dequantizer;

INLINE uint own_line(int round) { return round * ROUND_LINES + get_local_id(0) % 128 / LINE_CHUNKS; }
INLINE uint own_k(void) { return get_local_id(0) % LINE_CHUNKS * CHUNK_K; }

INLINE WeightChunk load_chunk(const Loader* loader, Blocks blocks, int round, uint k) {
    return load_weights(loader->args, &loader->tile, blocks, loader->tile.column + own_line(round), k + own_k());
}

INLINE void start_dequantizing(const Loader* loader, Dequantizer* weights) {
    EACH (round, OWN_CHUNKS) {
        weights->next[round] = load_chunk(loader, weights->blocks, round, loader->tile.k_begin);
#if X_TWO
        weights->later[round] = load_chunk(loader, weights->blocks, round, loader->tile.k_begin + TILE_K);
#endif
    }
}

INLINE void dequantize_stage(const Loader* loader, Dequantizer* weights, uint k, uint stage) {
    WeightChunk chunks[OWN_CHUNKS];
    EACH (round, OWN_CHUNKS) {
        chunks[round] = weights->next[round];
#if X_TWO
        weights->next[round] = weights->later[round];
        weights->later[round] = load_chunk(loader, weights->blocks, round, k + 2 * TILE_K);
#else
        weights->next[round] = load_chunk(loader, weights->blocks, round, k + TILE_K);
#endif
#if X_PF
        if ((k / TILE_K % 4 == 0) & (own_k() == 0))
            prefetch_l2(weights->blocks.codes +
                        code_offset(weights->blocks,
                                    min(loader->tile.column + own_line(round), loader->args->b.lines - 1U),
                                    min(k + 8 * TILE_K, loader->args->k - 1U)));
#endif
    }
    EACH (round, OWN_CHUNKS) {
        EACH (octet, CHUNK_K / 8) {
            const uint4 pairs = weight_pairs(&chunks[round], octet);
            const uint2 evens = pairs.xz, odds = pairs.yw;
            const uint2 lows = evens & 0xFFFF | odds << 16, highs = evens >> 16 | odds & 0xFFFF0000;
            const uint at = stage * STAGE_BYTES + chunk_offset(B, own_line(round), own_k() / 8 + octet);
            *(local uint4*)(loader->shared.bytes + at) =
                BITS == 4 ? (uint4)(lows, highs) : (uint4)(lows.x, highs.x, lows.y, highs.y);
        }
    }
}
