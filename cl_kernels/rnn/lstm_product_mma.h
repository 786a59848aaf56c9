// The same as lstm_product.h, on tensor cores, for 16-bit weights. ROWS is 8, and the warps take turns along K.
//
// A fragment of weights is two gates of 8 cells. h is f32, so it is split into TERMS of 16 bits that add up to it.
// Each lane takes four neighbours along K, which may be in any order so long as both factors are in the same.
#pragma once

#include "publish.h"
#include "rnn/lstm.h"

#define TILE_M CELLS
#define TILE_N ROWS
#include "arch/mma.h"

#define WARPS (GROUP_SIZE / 32)
#define STEPS (PADDED_K / 16 / WARPS)
#define FRAGMENTS (CELLS / 4)
#define TERMS (TYPE == f16 ? 2 : 3)

typedef struct {
    uint4 fragments[STEPS][FRAGMENTS];
} RecurrentWeights;

#define DECLARE_PRODUCT_MEMORY(name) DECLARE_SHARED(name, WARPS* ROWS* CELLS * 16)

INLINE uint own_row(void) {
    return get_local_id(0) < ROWS * CELLS ? get_local_id(0) % 4 * 2 + get_local_id(0) / 32 % 2 : ROWS;
}
INLINE uint own_cell(void) { return get_local_id(0) / 64 * 8 + get_local_id(0) % 32 / 4; }

INLINE uint own_k(int step) { return (step * WARPS + get_local_id(0) / 32) * 16 + get_local_id(0) % 4 * 4; }

INLINE uint2 four_weights(const ChainArgs* args, SrcPtr recurrence, int gate, uint cell, uint k) {
    const uint cells = args->cell.cells, stride = args->recurrence_column_stride;
    const bool exists = gate < GATES && cell < cells && k < cells;
    global const ushort* const from = (global const ushort*)recurrence;
    const uint at = exists ? (gate * cells + cell) * args->recurrence_row_stride + k * stride : 0;
    const ushort4 four = (ushort4)(from[at], from[at + stride], from[at + 2 * stride], from[at + 3 * stride]);
    return exists ? as_uint2(four) : (uint2)0;
}

INLINE void load_weights(const ChainArgs* args, SrcPtr recurrence, uint first_cell, RecurrentWeights* weights) {
    EACH (step, STEPS) {
        EACH (i, FRAGMENTS) {
            const uint cell = first_cell + i / 2 * 8 + get_local_id(0) % 32 / 4;
            const uint2 upper = four_weights(args, recurrence, i % 2 * 2, cell, own_k(step));
            const uint2 lower = four_weights(args, recurrence, i % 2 * 2 + 1, cell, own_k(step));
            weights->fragments[step][i] = (uint4)(upper.x, lower.x, upper.y, lower.y);
        }
    }
}

/// Rounds `rest` to 16 bits, and leaves what that has lost. It is less than 1, or a NaN that an infinity left.
INLINE uint2 take_term(float4* rest) {
    const uint2 term = (uint2)(cvt_pack(rest->x, rest->y), cvt_pack(rest->z, rest->w));
    const float4 taken =
        TYPE == f16 ? vload_half4(0, (const half*)&term) : as_float4(convert_uint4(as_ushort4(term)) << 16);
    *rest = fmax(*rest - taken, -1.0f);
    return term;
}

INLINE void add_recurrence(const RecurrentWeights* weights, Words h, uint rows, uint cells, bool is_given,
                           SharedMemory shared, float* sums) {
    const uint item = get_local_id(0), row = item % 32 / 4;
    uint4 words[STEPS], highest;
    EACH (step, STEPS) {
        words[step] = row < rows && own_k(step) < cells ? UNSET : 0;
    }
    do {
        highest = 0;
        EACH (step, STEPS) {
            if (any(words[step] == UNSET))
                words[step] = peek4(h + row * cells + own_k(step));
        }
        EACH (step, STEPS) {
            highest = max(highest, words[step]);
        }
    } while (any(highest == UNSET) && !is_given);
    bar_warp_sync();

    float products[FRAGMENTS][4] = {{0}};
    EACH (step, STEPS) {
        float4 rest = as_float4(words[step]);
        EACH (term, TERMS) {
            const uint2 factor = take_term(&rest);
            EACH (i, FRAGMENTS) {
                mma_sync(shared, products[i], weights->fragments[step][i], factor);
            }
        }
    }

    // A work-item has all the gates of two rows of one cell in 8.
    local float4(*const partials)[ROWS * CELLS] = (local void*)shared.bytes;
    EACH (i, FRAGMENTS) {
        const float *const first = products[i / 2 * 2] + i % 2, *const second = products[i / 2 * 2 + 1] + i % 2;
        partials[item / 32][i * 32 + item % 32] = (float4)(first[0], first[2], second[0], second[2]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 total = 0;
    if (item < ROWS * CELLS)
        EACH (warp, WARPS) {
            total += partials[warp][item];
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    const float totals[] = {total.x, total.y, total.z, total.w};
    EACH (gate, GATES) {
        sums[gate] += totals[gate];
    }
}
