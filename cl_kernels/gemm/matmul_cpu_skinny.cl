// The CPU product for at most ROWS rows, whose time is that of reading B once, in long runs
// the way it is contiguous. One work-item owns up to BLOCK_N columns.
#include "gemm/matmul_cpu.h"

#define STAGE_PITCH (BLOCK_K + VEC)
// Several streams keep more reads in flight than one.
#define STREAMS 4
#define PREFETCH_BYTES 1024

typedef struct {
    SrcPtr tensor;
    uint at, columns, count;
    OperandLayout layout;
} Slab;

INLINE vec read_slab(Slab b, uint column, uint k, LaneStride step, int count) {
    const uint at = b.at + matrix_element(b.layout, column, k).at;
    return centered(load_strided(B_TYPE, b.tensor, at, step, count), b.layout.zero_point);
}

/// Adds a multiple of each row of B.
INLINE void add_rows(const float* staged, int rows, Slab b, Lanes acc[][BLOCK_N / VEC]) {
    const LaneStride step = {b.layout.line_stride, b.layout.line_stride == 1};
    for (uint k = 0; k < b.count; ++k)
        for (int row = 0; row < rows; ++row) {
            const scalar_t factor = staged[row * STAGE_PITCH + k];
            for (uint column = 0; column < b.columns; column += VEC)
                acc[row][column / VEC].whole += factor * read_slab(b, column, k, step, b.columns - column);
        }
}

/// The same for B in the panels of matmul_cpu.cl, each `length` rows long.
INLINE void add_panels(const float* staged, int rows, Slab b, size_t length, Lanes acc[][BLOCK_N / VEC]) {
    for (uint first = 0; first < b.columns; first += STREAMS * NR)
        for (int row = 0; row < rows; ++row) {
            vec sums[STREAMS][NR / VEC] = {{0}};
            NO_UNROLL
            for (size_t k = 0; k < b.count; ++k) {
                const scalar_t factor = staged[row * STAGE_PITCH + k];
                EACH (i, STREAMS) {
                    const size_t at = b.at + min(first + i * NR, (b.columns - 1) / NR * NR) * length + k * NR;
                    PREFETCH_ELEMENTS(B_TYPE, address_of(B_TYPE, b.tensor, at) + PREFETCH_BYTES, NR);
                    EACH (j, NR / VEC)
                        sums[i][j] += factor * centered(load_vec(B_TYPE, b.tensor, at + j * VEC), b.layout.zero_point);
                }
            }
            EACH (i, STREAMS * NR / VEC)
                if (first + i * VEC < b.columns)
                    acc[row][first / VEC + i].whole += sums[i / (NR / VEC)][i % (NR / VEC)];
        }
}

/// Adds the dot product with each column of B.
INLINE void add_dots(const float* staged, int rows, Slab b, Lanes acc[][BLOCK_N / VEC]) {
    const LaneStride step = {b.layout.k_stride, b.layout.k_stride == 1};
    const size_t whole = step.dense ? b.count / VEC * VEC : 0;
    for (uint first = 0; first < b.columns; first += STREAMS)
        for (int row = 0; row < rows; ++row) {
            const float* const factors = staged + row * STAGE_PITCH;
            vec sums[STREAMS] = {0};
            NO_UNROLL
            for (size_t k = 0; k < whole; k += VEC)
                EACH (i, STREAMS) {
                    const size_t at = b.at + min(first + i, b.columns - 1) * b.layout.line_stride;
                    // Short columns end before a CPU would foresee them.
                    prefetch_line(address_of(B_TYPE, b.tensor, at + k + (size_t)STREAMS * b.layout.line_stride));
                    sums[i] += TO_VEC(*(const unaligned_float*)(factors + k)) *
                               centered(load_vec(B_TYPE, b.tensor, at + k), b.layout.zero_point);
                }
            NO_UNROLL
            for (uint column = first; column < min(first + STREAMS, b.columns); ++column) {
                vec sum = sums[column - first];
                for (uint k = whole; k < b.count; k += VEC)
                    sum += TO_VEC(*(const unaligned_float*)(factors + k)) * read_slab(b, column, k, step, b.count - k);
                acc[row][column / VEC].lanes[column % VEC] += sum_lanes(sum);
            }
        }
}

KERNEL void matmul_cpu_skinny(MATMUL_PARAMETERS) {
    Lanes acc[ROWS][BLOCK_N / VEC];
    float staged[ROWS * STAGE_PITCH];
    const Tile tile = own_tile(&args);
    const int rows = args.epilogue.m;
    const uint columns = min((uint)args.tile_n, args.epilogue.n - tile.column);

    for (int row = 0; row < rows; ++row)
        for (uint column = 0; column < columns; column += VEC)
            acc[row][column / VEC].whole = 0;

    for (uint k = tile.k_begin; k < tile.k_end; k += BLOCK_K) {
        const uint count = min((uint)BLOCK_K, tile.k_end - k);
        for (int row = 0; row < rows; ++row) {
            stage_row(TENSOR(a), &args, &tile, row, k, count, staged + row * STAGE_PITCH);
            VECTOR_OF(vstore)((floats)0, 0, staged + row * STAGE_PITCH + count);
        }
        const uint at =
            B_IN_PANELS ? tile.at.s1 + tile.column * args.k + k * NR : locate(B, &args, &tile, tile.column, k).at;
        const Slab b = {TENSOR(b), at, columns, count, args.b};
        if (B_IN_PANELS)
            add_panels(staged, rows, b, args.k, acc);
        else if (B_ALONG_K)
            add_dots(staged, rows, b, acc);
        else
            add_rows(staged, rows, b, acc);
    }

    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    for (int row = 0; row < rows; ++row)
        for (uint column = 0; column < columns; column += VEC)
            apply_epilogue(&args.epilogue, tensors, row, tile.column + column, acc[row][column / VEC].whole);
}
