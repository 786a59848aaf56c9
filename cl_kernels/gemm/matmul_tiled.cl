// The portable GPU product. A work-group owns TILE_M x TILE_N results and takes TILE_K products a step. While it
// multiplies one step's slices in local memory, the next step's are on their way to registers, so one barrier a step
// is enough. Slices are stored [k][line]: a work-item reads four neighbouring lines at once, and the ITEM_M x ITEM_N
// results that it owns are 4 x 4 blocks spread over the tile, so that neighbours read neighbouring vectors.
//
// With PARTITIONS_K over 1, which is known as sliced-K, as many parts of the work-group share out each step's products.
// A small tile then has several warps, each with as many sums to a work-item as in a large one.
#include "gemm/matmul_gpu.h"

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define PARTITION_ITEMS (ITEMS_M * ITEMS_N)
#define PARTITION_K (TILE_K / PARTITIONS_K)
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

#if PARTITIONS_K == 1
// A work-item stores what it has summed.
#define OWN_ROWS ITEM_M
#define OWN_QUADS (ITEM_N / 4)
#define ROW(i) (row + (i) / 4 * ITEMS_M * 4 + (i) % 4)
#else
#define OWN_ROWS (TILE_M * TILE_N / 4 / GROUP_SIZE)
#define OWN_QUADS 1
#define ROW(i) (row + (i) * (GROUP_SIZE * 4 / TILE_N))
#endif
#define COLUMN(j) (column + (j)*ITEMS_N * 4)
#define EACH_ACC(i, j)                                                                                                 \
    EACH (i, OWN_ROWS)                                                                                                 \
        EACH (j, OWN_QUADS)

// The partitions' sums meet in the memory of the slices, four rows of each work-item at a time.
#define SLICE_QUADS (TILE_K * (PITCH(TILE_M) + PITCH(TILE_N)))
#define PASS_QUADS (ITEMS_M * TILE_N)

/// Shares the totals out among all work-items. `item` is this one's row and column in its partition.
INLINE void sum_partitions(vec acc[ITEM_M][ITEM_N / 4], uint2 item, local vec* temp_storage, vec* totals) {
    const uint partition = get_local_id(0) / PARTITION_ITEMS;
    EACH (pass, ITEM_M / 4) {
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH (i, 4)
            EACH (j, ITEM_N / 4) {
                temp_storage[partition * PASS_QUADS + (item.x * 4 + i) * (TILE_N / 4) + j * ITEMS_N + item.y] =
                    acc[pass * 4 + i][j];
            }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH (i, PASS_QUADS / GROUP_SIZE) {
            vec total = 0;
            EACH (each, PARTITIONS_K) {
                total += temp_storage[each * PASS_QUADS + i * GROUP_SIZE + get_local_id(0)];
            }
            totals[pass * PASS_QUADS / GROUP_SIZE + i] = total;
        }
    }
}

/// All loads come before the first store: `c` may be `dst`, so the compiler could not overlap them otherwise.
INLINE void epilogue_tile(const EpilogueArgs* args, EpilogueTensors tensors, uint row, uint column,
                          vec acc[OWN_ROWS][OWN_QUADS]) {
    vec bias[OWN_QUADS];
    EACH (j, OWN_QUADS) {
        bias[j] = load_bias(args, tensors, COLUMN(j));
    }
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
    local vec slices[2 * SLICE_QUADS];
    local uint arrivals;
    const Tile tile = own_tile(&args);

    // Each warp of 32 work-items is 4 x 8, the shape that shares the most reads.
    const uint warp = get_local_id(0) % PARTITION_ITEMS / 32;
    const uint item_row = warp / (ITEMS_N / 8) * 4 + get_local_id(0) / 8 % 4;
    const uint item_column = warp % (ITEMS_N / 8) * 8 + get_local_id(0) % 8;
    const uint first_k = PARTITIONS_K > 1 ? get_local_id(0) / PARTITION_ITEMS * PARTITION_K : 0;

    uint row = tile.row + item_row * 4, column = tile.column + item_column * 4;
    // Past the edge of dst, a work-item need only help to load. That saves a CPU or a simulator most of a small
    // product, but the branch costs a GPU a seventh of its speed.
    const bool has_results = !CPU_DEVICE || lanes_inside(&args.epilogue, row, column) > 0;

    vec acc[ITEM_M][ITEM_N / 4];
    EACH (i, ITEM_M)
        EACH (j, ITEM_N / 4) {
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
        local vec* const a_slice = slices + buffer * SLICE_QUADS;
        local vec* const b_slice = a_slice + TILE_K * PITCH(TILE_M);
        registers_to_local(A, TILE_M, a_quads, a_slice);
        registers_to_local(B, TILE_N, b_quads, b_slice);
        barrier(CLK_LOCAL_MEM_FENCE);
        global_to_registers(A, TILE_M, TENSOR(a), &args, &tile, k + TILE_K, a_quads);
        global_to_registers(B, TILE_N, TENSOR(b), &args, &tile, k + TILE_K, b_quads);
        prefetch_step(TENSOR(a), TENSOR(b), &args, &tile, k + 2 * TILE_K);
        if (has_results)
            EACH (i, PARTITION_K) {
                load_fragments(a_slice + item_row, b_slice + item_column, first_k + i, &fragments[i % 2]);
                multiply_fragments(&fragments[1 - i % 2], acc);
            }
    }
    multiply_fragments(&fragments[1], acc);

#if PARTITIONS_K > 1
    vec results[OWN_ROWS][OWN_QUADS];
    sum_partitions(acc, (uint2)(item_row, item_column), slices, (vec*)results);
    row = tile.row + get_local_id(0) / (TILE_N / 4);
    column = tile.column + get_local_id(0) % (TILE_N / 4) * 4;
#else
    vec(*const results)[OWN_QUADS] = acc;
#endif
    const EpilogueTensors tensors = EPILOGUE_TENSORS(tile.batch, tile.at);
    const bool is_last = SUM_SPLITS(&tile, results, OWN_ROWS * OWN_QUADS * 4, &arrivals);
    if ((has_results || PARTITIONS_K > 1) && is_last)
        epilogue_tile(&args.epilogue, tensors, row, column, results);
}
