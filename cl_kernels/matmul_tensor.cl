// The product on tensor cores. Copies run several steps ahead of the multiplies, round a ring of STAGES stages, with
// one barrier a step. At the end the sums pass through the same memory, so that each work-item stores whole vectors.
#include "matmul_tensor.h"

// With OVERLAP, a step's multiplies are still reading their stage when the next step begins.
#define AHEAD (STAGES - 1 - OVERLAP)
// Eight spare lanes a row spread a warp's sums over the banks.
#define RESULT_PITCH (TILE_N + 8)
#define RESULT_BYTES (TILE_M * RESULT_PITCH * 4)
#define LINES (TILE_M + TILE_N)
#define OWN_LINES ((LINES + GROUP_SIZE - 1) / GROUP_SIZE)

INLINE int zero_of(int operand, const MatMulArgs* args) { return operand == A ? args->a.zero : args->b.zero; }

/// Where a work-group's operands come from, and where they go.
typedef struct {
    const MatMulArgs* args;
    Tile tile;
    Source a, b;
    Shared shared;
} Feed;

// The work-group copies this many rows at once, and takes as many rounds for a stage.
#define ROUND_ROWS (GROUP_SIZE / 8)
#define ROUNDS (LINES / ROUND_ROWS)

/// What does not exist becomes the operand's zero point.
INLINE void fetch_rounds(const Feed* feed, uint k, uint stage, int begin, int end) {
    const uint chunk = get_local_id(0) % 8, own_row = get_local_id(0) / 8;
    UNROLL
    for (int round = begin; round < end; ++round) {
        const int operand = round * ROUND_ROWS < TILE_M ? A : B;
        const uint rows = round * ROUND_ROWS - (operand == A ? 0 : TILE_M);
        const uint2 place = is_transposed(operand) ? (uint2)(rows / 64 * 64 + chunk * CHUNK, own_row + rows % 64)
                                                   : (uint2)(own_row + rows, chunk * CHUNK);
        const uint line = (operand == A ? feed->tile.row : feed->tile.column) + place.x;
        const Element element = locate(operand, feed->args, &feed->tile, line, k + place.y);
        const uint offset = stage + chunk_offset(operand, own_row, chunk) + rows * ROW_BYTES;
        if (ZERO_POINTS && !element.exists)
            *(local uint4*)(feed->shared.bytes + offset) = (uchar)zero_of(operand, feed->args) * 0x01010101U;
        else
            start_copy(feed->shared, offset, (operand == A ? feed->a : feed->b) + (ulong)element.at * ELEMENT_SIZE,
                       element.exists, operand == A && CA);
    }
}

/// Tensor cores multiply the stored values. The zero point of each factor is made up for by the sums of the other's
/// lines, which the work-items keep between them.
INLINE void sum_lines(Shared shared, uint stage, const MatMulArgs* args, int totals[OWN_LINES]) {
    UNROLL
    for (int i = 0; i < OWN_LINES; ++i) {
        const uint row = get_local_id(0) + i * GROUP_SIZE;
        const int operand = row < TILE_M ? A : B;
        if (row >= LINES || zero_of(A + B - operand, args) == 0)
            continue;
        UNROLL_BY(2)
        for (uint chunk = 0; chunk < 8; ++chunk) {
            const uint4 words = *(local const uint4*)(shared.bytes + stage + chunk_offset(A, row, chunk));
            const int type = type_of(operand);
            totals[i] = sum_of_bytes(type, words.x, sum_of_bytes(type, words.y, totals[i]));
            totals[i] = sum_of_bytes(type, words.z, sum_of_bytes(type, words.w, totals[i]));
        }
    }
}

/// (a - za) (b - zb) is a b, less zb (a - za), less za b.
INLINE void subtract_zero_points(Sums* sums, const int totals[OWN_LINES], uint products, const MatMulArgs* args,
                                 local uint* corrections) {
    const uint za = args->a.zero, zb = args->b.zero;
    UNROLL
    for (int i = 0; i < OWN_LINES; ++i)
        if (get_local_id(0) + i * GROUP_SIZE < LINES)
            corrections[get_local_id(0) + i * GROUP_SIZE] =
                get_local_id(0) + i * GROUP_SIZE < TILE_M ? zb * (totals[i] - products * za) : za * totals[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_SUM (strip, i, 1) {
        const uint2 place = place_of_sum(strip, i);
        sums->strips[strip][i] -= corrections[place.x] + corrections[TILE_M + place.y];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A work-item finishes one column of vectors, a few rows at a time, so that their loads of c overlap.
#define ROW_STEP (GROUP_SIZE / (TILE_N / VEC))
#define BATCH 4

/// A vector of eight is read as two of four. Swapping those in every other 32 keeps neighbours in different banks.
INLINE local lane* staged_at(local lane* staged, uint row, uint column) {
    return staged + row * RESULT_PITCH + (VEC == 8 ? column ^ (column >> 3 & 4) : column);
}

INLINE vec read_staged(local lane* staged, uint row, uint column) {
#if VEC == 8
    typedef local const JOIN(LANE, 4) * Half;
    return (vec)(*(Half)staged_at(staged, row, column), *(Half)staged_at(staged, row, column + 4));
#else
    return *(local const vec*)staged_at(staged, row, column);
#endif
}

INLINE void finish_tile(const EpilogueArgs* args, Results results, const Tile* tile, const Sums* sums,
                        local lane* staged) {
    const uint first_row = get_local_id(0) / (TILE_N / VEC), own_column = get_local_id(0) % (TILE_N / VEC) * VEC;
    const uint column = tile->column + own_column;
    const vec bias = load_bias(args, results, column);

    EACH_SUM (strip, i, 2) {
        const uint2 place = place_of_sum(strip, i);
        *(local JOIN(LANE, 2)*)staged_at(staged, place.x, place.y) =
            (JOIN(LANE, 2))(sums->strips[strip][i], sums->strips[strip][i + 1]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint rows = column < args->n ? min((uint)TILE_M, args->m - tile->row) : 0;
    ROLLED
    for (uint row = first_row; row < rows; row += BATCH * ROW_STEP) {
        vec values[BATCH];
        UNROLL
        for (int i = 0; i < BATCH; ++i)
            values[i] = add_bias(args, read_staged(staged, row + i * ROW_STEP, own_column), bias);
        if (has_c(args)) {
            UNROLL
            for (int i = 0; i < BATCH; ++i)
                values[i] = add_c(args, results, tile->row + row + i * ROW_STEP, column, values[i]);
        }
        UNROLL
        for (int i = 0; i < BATCH; ++i)
            store_result(args, results, tile->row + row + i * ROW_STEP, column, values[i]);
    }
}

/// How far a work-group has come.
typedef struct {
    uint k;
    uint reading, writing; ///< Stages.
    Sums sums, latest;
    int line_totals[OWN_LINES];
} Progress;

INLINE uint next_stage(uint stage) { return stage == (STAGES - 1) * STAGE_BYTES ? 0 : stage + STAGE_BYTES; }

INLINE void take_step(const Feed* feed, Progress* now, bool fetches) {
    await_copies(AHEAD - 1);
    if (WARPGROUPS && (ZERO_POINTS || FENCE))
        show_stores_to_warpgroups();
    barrier(CLK_LOCAL_MEM_FENCE);

    // Tensor cores round their sums toward zero, so split products keep their chains of them short.
    Sums* const sums = SPLIT ? &now->latest : &now->sums;
    // Tensor cores queue little work, so the copies are issued in the gaps.
    UNROLL
    for (int pair = 0; pair < PAIRS; ++pair) {
        multiply_pair(feed->shared, now->reading, pair, sums, !SPLIT || pair > 0);
        if (fetches)
            fetch_rounds(feed, now->k + AHEAD * TILE_K, now->writing, ROUNDS * clamp(pair - G0, 0, GAPS) / GAPS,
                         ROUNDS * clamp(pair - G0 + 1, 0, GAPS) / GAPS);
    }
    close_copies();
    if (ZERO_POINTS)
        sum_lines(feed->shared, now->reading, feed->args, now->line_totals);
    settle(sums, !OVERLAP);
    if (SPLIT)
        EACH_SUM (strip, i, 1) {
            now->sums.strips[strip][i] += now->latest.strips[strip][i];
        }

    now->k += TILE_K;
    now->reading = next_stage(now->reading);
    now->writing = next_stage(now->writing);
}

KERNEL void matmul_tensor(MATMUL_PARAMETERS) {
    DECLARE_SHARED(shared, STAGES * STAGE_BYTES > RESULT_BYTES ? STAGES * STAGE_BYTES : RESULT_BYTES);
    const Tile tile = own_tile(&args);
    const Feed feed = {&args, tile, pinned(TENSOR(a)), pinned(TENSOR(b)), shared};

    ROLLED
    for (uint step = 0; step < AHEAD; ++step) {
        if (tile.k_begin + step * TILE_K < tile.k_end)
            fetch_rounds(&feed, tile.k_begin + step * TILE_K, step * STAGE_BYTES, 0, ROUNDS);
        close_copies();
    }

    Progress now = {.k = tile.k_begin, .reading = 0, .writing = AHEAD * STAGE_BYTES};
    ROLLED
    while (now.k + AHEAD * TILE_K < tile.k_end)
        take_step(&feed, &now, true);
    ROLLED
    while (now.k < tile.k_end)
        take_step(&feed, &now, false);
    if (OVERLAP)
        settle(&now.sums, true);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (ZERO_POINTS)
        subtract_zero_points(&now.sums, now.line_totals, now.k - tile.k_begin, &args, (local uint*)shared.bytes);
    const Results results = OPEN_RESULTS(tile.batch, tile.at);
    finish_tile(&args.epilogue, results, &tile, &now.sums, (local lane*)shared.bytes);
}
