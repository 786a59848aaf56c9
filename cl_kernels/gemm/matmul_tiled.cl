// The portable GPU product. A work-group owns TILE_M x TILE_N results and takes TILE_K products a step. While it
// multiplies one step's slices in local memory, the next step's are on their way to registers, so one barrier a step
// is enough. Slices are stored [k][line]: a work-item reads four neighbouring lines at once, and the ITEM_M x ITEM_N
// results that it owns are 4 x 4 blocks spread over the tile, so that neighbours read neighbouring vectors.
#include "gemm/matmul_gpu.h"

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define QUADS(lines) ((lines)*TILE_K / 4 / GROUP_SIZE)
// One spare vector a row spreads the transposing stores over the banks.
#define PITCH(lines) ((lines) / 4 + 1)

typedef struct {
    uint line, k;
} Coord;

/// Where in a slice this work-item's `i`th quad lies.
INLINE Coord quad_coord(int operand, int lines, int i) {
    const uint item = get_local_id(0);
    const uint across = is_along_k(operand) ? TILE_K / 4 : lines / 4;
    const uint fast = item % across * 4;
    const uint slow = item / across + i * (GROUP_SIZE / across);
    const Coord coord = {is_along_k(operand) ? slow : fast, is_along_k(operand) ? fast : slow};
    return coord;
}

INLINE void global_to_registers(int operand, int lines, SrcPtr tensor, const MatMulArgs* args, const Tile* tile, uint k,
                                vec* quads) {
    const uint first_line = operand == A ? tile->row : tile->column;
    // To a constant, or AMD's compiler unrolls it before it knows the count, and leaves the quads in memory.
    EACH (i, QUADS(TILE_M + TILE_N)) {
        if (i >= QUADS(lines))
            continue;
        const Coord coord = quad_coord(operand, lines, i);
        quads[i] = load_quad(operand, tensor, args, tile, first_line + coord.line, k + coord.k);
    }
}

/// With few work-groups on a compute unit, a step is over before the next one's slices have come from memory.
INLINE void prefetch_slice(int operand, int lines, SrcPtr tensor, const MatMulArgs* args, const Tile* tile, uint k) {
    EACH (i, QUADS(lines)) {
        const Coord coord = quad_coord(operand, lines, i);
        const Element first =
            locate(operand, args, tile, (operand == A ? tile->row : tile->column) + coord.line, k + coord.k);
        if (first.in_bounds)
            prefetch_line(address_of(type_of(operand), tensor, first.at));
    }
}

INLINE void prefetch_step(SrcPtr a, SrcPtr b, const MatMulArgs* args, const Tile* tile, uint k) {
#ifdef FEW_TILES
    if (args->tiles > FEW_TILES)
        return;
    if (!A_IS_IM2COL)
        prefetch_slice(A, TILE_M, a, args, tile, k);
    prefetch_slice(B, TILE_N, b, args, tile, k);
#endif
}

INLINE void registers_to_local(int operand, int lines, const vec* quads, local vec* slice) {
    UNROLL
    for (int i = 0; i < QUADS(lines); ++i) {
        const Coord coord = quad_coord(operand, lines, i);
        if (is_along_k(operand)) {
            const Lanes values = {quads[i]};
            UNROLL
            for (int j = 0; j < 4; ++j)
                ((local scalar_t*)slice)[(coord.k + j) * PITCH(lines) * 4 + coord.line] = values.lanes[j];
        } else {
            slice[coord.k * PITCH(lines) + coord.line / 4] = quads[i];
        }
    }
}

/// What a work-item needs of the slices for one k.
typedef struct {
    Lanes rows[ITEM_M / 4];
    vec columns[ITEM_N / 4];
} Fragments;

INLINE void load_fragments(local const vec* a, local const vec* b, int k, Fragments* fragments) {
    EACH (i, ITEM_M / 4) {
        fragments->rows[i].whole = a[k * PITCH(TILE_M) + i * ITEMS_M];
    }
    EACH (j, ITEM_N / 4) {
        fragments->columns[j] = b[k * PITCH(TILE_N) + j * ITEMS_N];
    }
}

/// Back and forth along the rows, so that each product shares a factor with the one before.
INLINE void multiply_fragments(const Fragments* fragments, vec acc[ITEM_M][ITEM_N / 4]) {
    EACH (i, ITEM_M) {
        EACH (step, ITEM_N) {
            const int j = i % 2 == 0 ? step : ITEM_N - 1 - step;
            ((scalar_t*)acc[i])[j] += fragments->rows[i / 4].lanes[i % 4] * ((const scalar_t*)fragments->columns)[j];
        }
    }
}

#define EACH_ACC(i, j)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < ITEM_M; ++i)                                                                                   \
        UNROLL                                                                                                         \
    for (int j = 0; j < ITEM_N / 4; ++j)
#define ROW(i) (row + (i) / 4 * ITEMS_M * 4 + (i) % 4)
#define COLUMN(j) (column + (j)*ITEMS_N * 4)

/// All loads come before the first store: `c` may be `dst`, so the compiler could not overlap them otherwise.
INLINE void epilogue_tile(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column,
                          vec acc[ITEM_M][ITEM_N / 4]) {
    vec bias[ITEM_N / 4];
    UNROLL
    for (int j = 0; j < ITEM_N / 4; ++j)
        bias[j] = load_bias(args, tensors, COLUMN(j));
    EACH_ACC (i, j) {
        acc[i][j] = add_bias(args->alpha, acc[i][j], bias[j]);
    }
    if (has_c(args))
        EACH_ACC (i, j) {
            acc[i][j] = add_c(args, tensors, ROW(i), COLUMN(j), acc[i][j]);
        }
    EACH_ACC (i, j) {
        acc[i][j] = final_value(args, tensors, ROW(i), COLUMN(j), with_late_bias(acc[i][j], bias[j]));
        if (OPERAND_COUNT == 0)
            store_result(args, tensors, ROW(i), COLUMN(j), acc[i][j]);
    }
    // An expression's loads overlap only if no store comes between them.
    EACH_ACC (i, j) {
        if (OPERAND_COUNT > 0)
            store_result(args, tensors, ROW(i), COLUMN(j), acc[i][j]);
    }
}

KERNEL void matmul_tiled(MATMUL_PARAMETERS) {
    local vec a_slices[2][TILE_K * PITCH(TILE_M)];
    local vec b_slices[2][TILE_K * PITCH(TILE_N)];
    local uint arrivals;
    const Tile tile = own_tile(&args);

    // Each warp of 32 work-items is 4 x 8, the shape that shares the most reads.
    const uint warp = get_local_id(0) / 32;
    const uint item_row = warp / (ITEMS_N / 8) * 4 + get_local_id(0) / 8 % 4;
    const uint item_column = warp % (ITEMS_N / 8) * 8 + get_local_id(0) % 8;

    const uint row = tile.row + item_row * 4;
    const uint column = tile.column + item_column * 4;
    // Past the edge of dst, a work-item need only help to load. That saves a CPU or a simulator most of a small
    // product, but the branch costs a GPU a seventh of its speed.
    const bool has_results = !CPU_DEVICE || lanes_inside(&args.epilogue, row, column) > 0;

    vec acc[ITEM_M][ITEM_N / 4];
    EACH_ACC (i, j) {
        acc[i][j] = 0;
    }

    vec a_quads[QUADS(TILE_M)];
    vec b_quads[QUADS(TILE_N)];
    global_to_registers(A, TILE_M, TENSOR(a), &args, &tile, tile.k_begin, a_quads);
    global_to_registers(B, TILE_N, TENSOR(b), &args, &tile, tile.k_begin, b_quads);
    prefetch_step(TENSOR(a), TENSOR(b), &args, &tile, tile.k_begin + TILE_K);
    uint buffer = 0;
    Fragments fragments[2] = {0};
    // Each turn finishes the step before while its own first fragments arrive.
    NO_UNROLL
    for (uint k = tile.k_begin; k < tile.k_end; k += TILE_K, buffer ^= 1) {
        registers_to_local(A, TILE_M, a_quads, a_slices[buffer]);
        registers_to_local(B, TILE_N, b_quads, b_slices[buffer]);
        barrier(CLK_LOCAL_MEM_FENCE);
        global_to_registers(A, TILE_M, TENSOR(a), &args, &tile, k + TILE_K, a_quads);
        global_to_registers(B, TILE_N, TENSOR(b), &args, &tile, k + TILE_K, b_quads);
        prefetch_step(TENSOR(a), TENSOR(b), &args, &tile, k + 2 * TILE_K);
        if (has_results)
            EACH (i, TILE_K) {
                load_fragments(a_slices[buffer] + item_row, b_slices[buffer] + item_column, i, &fragments[i % 2]);
                multiply_fragments(&fragments[1 - i % 2], acc);
            }
    }
    multiply_fragments(&fragments[1], acc);

    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    const bool is_last = SUM_SPLITS(&tile, acc, ITEM_M * ITEM_N, &arrivals);
    if (has_results && is_last)
        epilogue_tile(&args.epilogue, tensors, row, column, acc);
}
