// A convolution of an image with few channels, as a network's first, on Hopper's tensor cores. Its pixels are too short
// for copies of 16 bytes, so a warpgroup gathers each element from the cache into the registers that `wgmma` reads.
// It keeps all the weights in local memory, K_BLOCKS times 16 of each line, for tile after tile.
#define WGMMA_RS_N TILE_N
#define WGMMA_RS_TRANSPOSED 0
#include "gemm/tensor/matmul_tensor_epilogue.h"

// The steps of B follow each other, and staging tiles take the place of a stage's A.
#define STEPS ((K_BLOCKS + 3) / 4)
#define STEP_BYTES (TILE_N * ROW_BYTES)
#define TAPS_AT (TILE_M * ROW_BYTES + STEPS * STEP_BYTES)
#define FULL_AT (TAPS_AT + K_BLOCKS * 16 * sizeof(uint2))

#if 4 * STAGING_BYTES > TILE_M * ROW_BYTES
#error "staging tiles would overwrite the weights"
#endif

// A mask has a bit for each row of the window, then one for each column, and one for all past the end of K.
#define PAST_K (1U << 2 * STEM_SIDE)

/// An element of the window: its offset, and the mask of its row and column.
INLINE uint2 tap_at(const MatMulArgs* args, uint k) {
    const Pixel step = filter_offset(&args->image, k);
    return (uint2)(step.at, k < args->k ? 1U << step.y | 1U << STEM_SIDE << step.x : PAST_K);
}

INLINE uint bits_below(int count) { return (1U << clamp(count, 0, STEM_SIDE)) - 1; }

INLINE uint bits_inside(WindowAxis axis, int start) {
    return bits_below(sub_sat(axis.input, start)) & ~bits_below(-start);
}

/// The window of a row of A: its offset, and the mask of what lies outside the image.
INLINE uint2 window_at(const MatMulArgs* args, uint row) {
    const Pixel window = window_of_row(&args->image, 0, min(row, args->a.lines - 1U));
    return (uint2)(window.at,
                   ~(bits_inside(args->image.y, window.y) | bits_inside(args->image.x, window.x) << STEM_SIDE));
}

INLINE uint gather(SrcPtr image, uint2 window, uint2 tap) {
    return (window.y & tap.y) == 0 ? ((global const ushort*)image)[window.x + tap.x] : 0;
}

INLINE uint gather_pair(SrcPtr image, uint2 window, uint4 taps) {
    return prmt(gather(image, window, taps.lo), gather(image, window, taps.hi), 0x5410);
}

INLINE void gather_fragments(const MatMulArgs* args, SrcPtr image, local const uint2* taps, uint row,
                             uint4* fragments) {
    const uint2 upper = window_at(args, row), lower = window_at(args, row + 8);
    EACH (block, K_BLOCKS) {
        uint2 pairs[2];
        EACH (i, 2) {
            const uint4 two = *(local const uint4*)&taps[16 * block + acc_coord(4 * i).y];
            pairs[i] = (uint2)(gather_pair(image, upper, two), gather_pair(image, lower, two));
        }
        fragments[block] = (uint4)(pairs[0], pairs[1]);
    }
    EACH (block, K_BLOCKS) {
        fragments[block] = fence_fragment(fragments[block]);
    }
}

KERNEL void conv_stem(MATMUL_PARAMETERS) {
    DECLARE_SHARED(shared, FULL_AT + 8);
    if (get_local_id(0) == 0) {
        mbarrier_init(shared, FULL_AT, STEPS);
        fence_proxy_async();
        EACH (step, STEPS) {
            cp_async_bulk(shared, chunk_offset(B, 0, 0) + step * STEP_BYTES,
                          TENSOR(b) + (ulong)staged_element(args.b, 0, step * TILE_K).at * ELEMENT_SIZE,
                          bulk_bytes(&args, 0, TILE_N), FULL_AT);
        }
    }
    local uint2* const taps = (local uint2*)(shared.bytes + TAPS_AT);
    for (uint k = get_local_id(0); k < 16 * K_BLOCKS; k += GROUP_SIZE)
        taps[k] = tap_at(&args, k);
    barrier(CLK_LOCAL_MEM_FENCE);

    NO_UNROLL
    for (uint index = get_group_id(0); index < args.tiles; index += get_num_groups(0)) {
        const Tile tile = {.row = index * TILE_M};
        uint4 fragments[K_BLOCKS];
        gather_fragments(&args, opaque_pointer(TENSOR(a)), taps, tile.row + warp_line(A) + acc_coord(0).x, fragments);
        Accumulators acc = {0};
        mbarrier_wait(shared, FULL_AT, 0);
        wgmma_fence();
        EACH (block, K_BLOCKS) {
            wgmma_mma_async_rs(shared, acc.fragments[0], fragments[block],
                               make_smem_desc(B, shared, block / 4 * STEP_BYTES, 0, block % 4));
        }
        wgmma_commit_group();
        mma_wait(&acc, true);
        EpilogueTensors tensors = EPILOGUE_TENSORS(0, tile.at);
        Addends addends;
        load_addends(&args.epilogue, &tensors, &tile, &addends);
        epilogue_tile(&args.epilogue, &tensors, &tile, &addends, &acc, shared.bytes);
    }
}
