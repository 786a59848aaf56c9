// Histograms of the cells of every block. Under `cell` voting, each cell is given as a block of its own.
//
// A pixel's weight is one factor for its row times one for its column. So a work-group, which has one row of cells over
// a span of columns, first sums down each column and then across. Going down, every pixel adds its share to every bin,
// mostly 0: that is cheaper than indexing by bin, and runs in vectors.
#include "args/hog.h"
#include "vision/image.h"

// One float of padding in 32 puts blocks that are a power of two apart into different banks.
#define COLUMN(x) ((x) + (CPU_VARIANT ? 0 : (x) / 32))

/// The pixels of a block that vote for a cell: from .x up to .y.
INLINE int2 support(HogAxis axis, int cell) {
    const int spill = DALAL_TRIGGS ? axis.cell / 2 : 0;
    return (int2)(max(cell * axis.cell - spill, 0), min((cell + 1) * axis.cell + spill, axis.block));
}

/// Each pixel of a block lies between an even cell and an odd one, and has a weight for both.
INLINE void tabulate_weights(local float weights[2][HOG_MAX_BLOCK], HogAxis axis, float falloff) {
    for (int i = get_local_id(0); i < axis.block; i += GROUP_SIZE) {
        const float offset = i - axis.block / 2.0f, bell = exp(falloff * offset * offset);
        const int from_centre = 2 * i + 1 + axis.cell, after = from_centre / (2 * axis.cell);
        const int beyond = from_centre % (2 * axis.cell);
        weights[after % 2][i] = DALAL_TRIGGS ? bell * beyond / (2 * axis.cell) : 1;
        weights[1 - after % 2][i] = DALAL_TRIGGS ? bell * (2 * axis.cell - beyond) / (2 * axis.cell) : 1;
    }
}

/// `bins` has one more at the end, which is bin 0 again.
INLINE void vote(vec bins[BINS + 1], vec weight, vec phase) {
    vec position = phase * BINS + (DALAL_TRIGGS ? -0.5f : 0.5f);
    position = position < 0 ? position + BINS : position >= BINS ? position - BINS : position;
    UNROLL
    for (int bin = 0; bin <= BINS; ++bin) {
        const vec share = 1 - fabs(position - bin);
        bins[bin] += weight * (share > 0 ? share : (vec)0);
    }
}

KERNEL void hog_cells(INPUT(magnitude), INPUT(phase), OUTPUT(histograms), SCALARS(HogCellsArgs args)) {
    local float weights_y[2][HOG_MAX_BLOCK], weights_x[2][HOG_MAX_BLOCK];
    local float columns[BINS][COLUMN(SPAN)] __attribute__((aligned(sizeof(vec))));

    uint row = get_group_id(0);
    const int first_block = divmod(&row, args.spans) * args.blocks_per_span;
    const int blocks = min(args.blocks_per_span, args.x.blocks - first_block);
    const int left = first_block * args.x.stride, top = row / args.y.cells * args.y.stride;
    const int cell_y = row % args.y.cells;

    tabulate_weights(weights_y, args.y, args.falloff);
    tabulate_weights(weights_x, args.x, args.falloff);
    barrier(CLK_LOCAL_MEM_FENCE);

    const int2 rows = support(args.y, cell_y);
    for (int x = get_local_id(0) * VEC; x < (blocks - 1) * args.x.stride + args.x.block; x += GROUP_SIZE * VEC) {
        vec bins[BINS + 1] = {(vec)0};
        for (int y = rows.x; y < rows.y; ++y) {
            const uint at = offset_of(args.gradient, top + y, left + x);
            const int count = VEC == 1 ? 1 : args.width - left - x;
            vote(bins, weights_y[cell_y % 2][y] * load_strided(f32, TENSOR(magnitude), at, args.gradient.step, count),
                 load_strided(f32, TENSOR(phase), at, args.gradient.step, count));
        }
        bins[0] += bins[BINS];
        UNROLL
        for (int bin = 0; bin < BINS; ++bin)
            *(local vec*)&columns[bin][COLUMN(x)] = bins[bin];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_local_id(0); i < blocks * args.x.cells; i += GROUP_SIZE) {
        const int block = i % blocks, cell_x = i / blocks;
        const int2 own = support(args.x, cell_x);
        float bins[BINS] = {0};
        for (int x = own.x; x < own.y; ++x) {
            UNROLL
            for (int bin = 0; bin < BINS; ++bin)
                bins[bin] += weights_x[cell_x % 2][x] * columns[bin][COLUMN(block * args.x.stride + x)];
        }
        UNROLL
        for (int bin = 0; bin < BINS; ++bin)
            store(f32, TENSOR(histograms),
                  ((row * BINS + bin) * args.x.cells + cell_x) * args.x.blocks + first_block + block, bins[bin]);
    }
}
