// The product of one row on tensor cores. A work-group keeps the row in local memory, and takes up to OWN_TILES tiles
// in turn. Its warps share each along K, and load weights a turn ahead, from one tile into the next.
#include "gemm/tensor/matmul_gemv.h"

// A norm borrows them first, and needs an OWN_TILES of at least 8.
#define PARTIALS_BYTES (OWN_TILES * WARPS * 16 * 4)

/// A gap after every 128 bytes puts the chunks of four lanes in different banks.
INLINE uint octet_at(uint k) { return k / 8 + k / 64; }

#if REPEATS_NORM
/// In the order of `paired_as_weights`, with zeros up to a whole vector for each work-item, which is whole rounds.
/// The first work-group also stores it for later launches.
INLINE void stage_norm(const RowNormArgs* args, ProducerTensors tensors, local float* temp_storage, local uint4* row) {
    vec held[VECTORS_PER_ITEM];
    normalize_row(args, tensors, 0, temp_storage, held);
    EACH_HELD (i) {
        const uint k = position_of(team_of_neighbours(TEAM), i), later = k / 4 % 2;
        const vec x = k < args->length ? held[i] : (vec)0;
        const ushort4 bits = as_ushort4((uint2)(cvt_pack(x.x, x.y), cvt_pack(x.z, x.w)));
        if (get_group_id(0) == 0 && k < args->length)
            *(global ushort4*)(tensors.dst + 2 * k) = bits;
        local ushort* const octet = (local ushort*)&row[octet_at(k)];
        if (BITS == 4)
            octet[later] = bits.x, octet[2 + later] = bits.y, octet[4 + later] = bits.z, octet[6 + later] = bits.w;
        else
            ((local ushort4*)octet)[later] = BITS == 8 ? bits.xzyw : bits;
    }
}
#endif

/// With zeros up to the end of the last round.
INLINE void stage_row(const MatMulArgs* args, const Tile* all, SrcPtr a, local uint4* row) {
    uint4 octets[MOST_K / 8 / GROUP_SIZE];
    EACH (i, MOST_K / 8 / GROUP_SIZE) {
        const uint k = 8 * (i * GROUP_SIZE + get_local_id(0));
        octets[i] = load_octet(args, all, a, 0, k);
    }
    EACH (i, MOST_K / 8 / GROUP_SIZE) {
        const uint k = 8 * (i * GROUP_SIZE + get_local_id(0));
        if (k / ROUND_K * ROUND_K < args->k)
            row[octet_at(k)] = paired_as_weights(octets[i]);
    }
}

/// Every column of the second factor is the row.
INLINE void multiply_turn(SharedMemory shared, local const uint4* row, uint first_k, const WeightTurn* turn,
                          float* sums) {
    EACH (step, STEPS) {
        EACH (octet, CHUNK_K / 8) {
            const uint4 x = row[octet_at(first_k + step * STEP_K) + octet];
            uint4 weights[2];
            weight_fragments(turn->chunks[step][0], octet, weights);
            mma_sync(shared, sums, weights[0], x.xy);
            mma_sync(shared, sums, weights[1], x.zw);
        }
    }
}

KERNEL void matmul_gemv_row(CONSUMER_PARAMETERS) {
    DECLARE_SHARED(shared, PARTIALS_BYTES + MOST_K / 64 * 9 * 16);
    RUN_PRODUCER(shared.bytes);
    local float(*const partials)[WARPS][16] = (local void*)shared.bytes;
    local uint4* const row = (local uint4*)(shared.bytes + PARTIALS_BYTES);
    const Tile all = {.k_end = args.k};
    const Blocks both[] = {BLOCKS_OF(b), GATE_BLOCKS};
    const uint first_tile = get_group_id(0) - PRODUCER_GROUPS, groups = get_num_groups(0) - PRODUCER_GROUPS;

    WeightTurn next;
    if (!CONSTANT_WEIGHTS)
        griddepcontrol_wait();
    load_turn(&args, &all, both, first_tile * TILE_N, first_own_k(), &next);
    if (CONSTANT_WEIGHTS)
        griddepcontrol_wait();
#if REPEATS_NORM
    const ProducerTensors own = PRODUCER_TENSORS;
    stage_norm(&joint.producer, own, (local float*)shared.bytes, row);
#else
    AWAIT_PRODUCER();
    stage_row(&args, &all, TENSOR(a), row);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    NO_UNROLL
    for (uint tile = first_tile, done = 0; tile < args.tiles; tile += groups, ++done) {
        float sums[4] = {0};
        NO_UNROLL
        for (uint round = 0; round < args.k; round += ROUND_K) {
            const bool is_last = round + ROUND_K >= args.k;
            const uint next_tile = is_last ? tile + groups : tile, next_round = is_last ? 0 : round + ROUND_K;
            const WeightTurn turn = next;
            if (next_tile < args.tiles)
                load_turn(&args, &all, both, next_tile * TILE_N, next_round + first_own_k(), &next);
            multiply_turn(shared, row, round + first_own_k(), &turn, sums);
        }
        if (lane % 4 < 2)
            partials[done][warp][lane % 2 * 8 + lane / 4] = lane % 2 == 0 ? sums[0] : sums[2];
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    const uint turn = get_local_id(0) / (TILE_N / 4), across = get_local_id(0) % (TILE_N / 4) * 4;
    const EpilogueTensors tensors = EPILOGUE_TENSORS(0, all.at);
    if (turn < OWN_TILES)
        store_totals(&args, tensors, 0, (first_tile + turn * groups) * TILE_N + across, &partials[turn][0][across], 16);
}
