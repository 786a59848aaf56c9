// The product on tensor cores. Copies run several steps ahead of the multiplies, round a ring of STAGES stages, with
// one barrier a step. A work-group takes tile after tile, and starts the copies of each before it stores the last one.
#include "matmul_tensor_results.h"

#define BAND 8
// With OVERLAP, a step's multiplies are still reading their stage when the next step begins.
#define AHEAD (STAGES - 1 - OVERLAP)
// The trays lie in the stages that those first copies leave free.
#define TRAYS_AT (AHEAD * STAGE_BYTES)
#define TRAYS_END (TRAYS_AT + GROUP_SIZE / 32 * TRAY_BYTES)
#define SIGNALS_AT (STAGES * STAGE_BYTES > TRAYS_END ? STAGES * STAGE_BYTES : TRAYS_END)

/// How far a work-group has come with a tile.
typedef struct {
    uint k;
    uint reading, writing; ///< Stages.
    Sums sums, latest;
    int line_totals[OWN_LINES];
} Progress;

INLINE void start_tile(const Feed* feed) {
    ROLLED
    for (uint step = 0; step < AHEAD; ++step) {
        const uint k = feed->tile.k_begin + step * TILE_K;
        if (k < feed->tile.k_end) {
            fetch_in_bulk(feed, k, step);
            fetch(feed, k, step, 0, 1);
        }
        close_copies();
    }
}

INLINE uint next_stage(uint stage) { return stage == STAGES - 1 ? 0 : stage + 1; }

INLINE void join_group(void) {
    if (WARPGROUPS)
        hand_over_memory();
    barrier(CLK_LOCAL_MEM_FENCE);
}

/// `parities` has a bit for the signal of each stage.
INLINE void take_step(const Feed* feed, Progress* now, uint* parities, bool fetches) {
    await_copies(AHEAD - 1);
    join_group();
    if (B_IN_BULK)
        await_signal(feed->shared, feed->signals + 8 * now->reading, *parities >> now->reading & 1);
    *parities ^= 1 << now->reading;

    // Tensor cores round their sums toward zero, so split products keep their chains of them short.
    Sums* const sums = SPLIT ? &now->latest : &now->sums;
    // They also queue little work, so the copies are issued in the first gaps.
    UNROLL
    for (int pair = 0; pair < PAIRS; ++pair) {
        multiply_pair(feed->shared, now->reading * STAGE_BYTES, pair, sums, !SPLIT || pair > 0);
        if (fetches && !FILLS)
            fetch(feed, now->k + AHEAD * TILE_K, now->writing, pair, B_IN_BULK ? 1 : 2);
    }
    if (fetches)
        fetch_in_bulk(feed, now->k + AHEAD * TILE_K, now->writing);
    if (fetches && FILLS) // It branches, which must not happen within a batch of multiplies.
        fetch(feed, now->k + AHEAD * TILE_K, now->writing, 0, 1);
    close_copies();
    if (ZERO_POINTS)
        sum_lines(feed, now->reading * STAGE_BYTES, now->line_totals);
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
    DECLARE_SHARED(shared, SIGNALS_AT + (B_IN_BULK ? 8 * STAGES : 0));
    if (B_IN_BULK && get_local_id(0) == 0) {
        for (uint stage = 0; stage < STAGES; ++stage)
            init_signal(shared, SIGNALS_AT + 8 * stage);
        hand_over_memory();
    }
    uint parities = 0, index = get_group_id(0);
    Feed feed = {&args, tile_at(&args, index, BAND), pinned(TENSOR(a)), pinned(TENSOR(b)), shared, SIGNALS_AT};
    start_tile(&feed);

    ROLLED
    while (index < args.tiles) {
        const Tile tile = feed.tile;
        Progress now = {.k = tile.k_begin, .reading = 0, .writing = AHEAD};
        ROLLED
        while (now.k + AHEAD * TILE_K < tile.k_end)
            take_step(&feed, &now, &parities, true);
        ROLLED
        while (now.k < tile.k_end)
            take_step(&feed, &now, &parities, false);
        if (OVERLAP)
            settle(&now.sums, true);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ZERO_POINTS) {
            subtract_zero_points(&feed, &now.sums, now.line_totals, tile.k_end - tile.k_begin);
            join_group();
        }

        index += get_num_groups(0);
        if (index < args.tiles) {
            feed.tile = tile_at(&args, index, BAND);
            start_tile(&feed);
        }
        const Results results = OPEN_RESULTS(tile.batch, tile.at);
        finish_tile(&args.epilogue, results, &tile, &now.sums, shared.bytes + TRAYS_AT);
    }
}
