// All the steps of an LSTM in one launch, for when a step is shorter than a launch. VEC is 1.
//
// A work-group computes CELLS cells of one step for a tile of the batch. It loads their recurrent weights into
// registers, and only then waits for the step before, so the groups of later steps load while the present one computes.
//
// `chain` holds a ticket counter, then [step + 1][batch][h, c][cell], with every bit set beforehand except in the
// first state. A word is its own ready flag: it has been published once it is no longer UNSET, so no fence is needed.
// Work is dealt by ticket and not by group number, so a group waits only for groups that are already running. The host
// sees to it that the device keeps those running.
#include "rnn/lstm.h"

#define UNSET 0xFFFFFFFFU
#define TEAM (GROUP_SIZE / CELLS)
#define PADDED (TEAM * WEIGHTS_PER_ITEM)
#define POLLS ((ROWS * PADDED + GROUP_SIZE - 1) / GROUP_SIZE)

typedef volatile global uint* Chain;

// Only an atomic is sure to see another group's write. NVIDIA's volatile loads do too, and do not take turns.
INLINE uint peek(Chain word) { return HAS_PTX ? *word : atomic_or(word, 0); }

INLINE void publish(Chain word, float value) {
    atomic_xchg(word, as_uint(value) == UNSET ? as_uint(NAN) : as_uint(value));
}

/// Brings the h of `rows` sequences to local memory, with zeros around it. All the loads of a try are in flight at
/// once.
INLINE void await_rows(const CellArgs* args, Chain states, uint rows, bool is_given, local float* h) {
    uint words[POLLS];
    bool is_pending;
    do {
        is_pending = false;
        UNROLL
        for (int i = 0; i < POLLS; ++i) {
            const uint index = i * GROUP_SIZE + get_local_id(0);
            const uint row = index / PADDED, cell = index % PADDED;
            words[i] = row < rows && cell < args->cells ? peek(states + 2 * row * args->cells + cell) : 0;
        }
        UNROLL
        for (int i = 0; i < POLLS; ++i)
            is_pending |= words[i] == UNSET;
    } while (is_pending && !is_given);
    UNROLL
    for (int i = 0; i < POLLS; ++i)
        h[i * GROUP_SIZE + get_local_id(0)] = as_float(words[i]);
}

INLINE void load_weights(const ChainArgs* args, SrcPtr recurrence, uint cell, uint member,
                         float weights[GATES][WEIGHTS_PER_ITEM]) {
    const uint cells = args->cell.cells;
    UNROLL
    for (int gate = 0; gate < GATES; ++gate) {
        UNROLL
        for (int i = 0; i < WEIGHTS_PER_ITEM; ++i) {
            const uint k = i * TEAM + member;
            const uint at = (gate * cells + cell) * args->recurrence_row_stride + k * args->recurrence_column_stride;
            weights[gate][i] = cell < cells && k < cells ? load(TYPE, recurrence, at) : 0;
        }
    }
}

/// A work-item's part of its cell's sums, into [row][cell][gate][member]. The spare member avoids bank conflicts.
typedef float PartialSums[ROWS][CELLS][GATES][TEAM + 1];

INLINE void multiply_rows(float weights[GATES][WEIGHTS_PER_ITEM], local const float* h, local PartialSums partials) {
    const uint member = get_local_id(0) % TEAM;
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
        UNROLL
        for (int gate = 0; gate < GATES; ++gate) {
            float sum = 0;
            UNROLL
            for (int i = 0; i < WEIGHTS_PER_ITEM; ++i)
                sum += weights[gate][i] * h[row * PADDED + i * TEAM + member];
            partials[row][get_local_id(0) / TEAM][gate][member] = sum;
        }
    }
}

/// Leaves each total in its first part.
INLINE void add_partials(local PartialSums partials) {
    if (get_local_id(0) >= ROWS * CELLS * GATES)
        return;
    local float* const own = &partials[0][0][0][0] + get_local_id(0) * (TEAM + 1);
    float sum = 0;
    UNROLL
    for (int member = 0; member < TEAM; ++member)
        sum += own[member];
    own[0] = sum;
}

INLINE float advance_cell(const CellArgs* args, const Gate* gates, const float* sums, float* state) {
    const Moments unused = {0, 1};
    float activated[GATES];
    UNROLL
    for (int gate = 0; gate < GATES; ++gate)
        activated[gate] =
            activate_gate(args, gate, gates[gate], with_peephole(args, gate, gates[gate], sums[gate], *state), unused);
    *state = next_state(args, activated, *state);
    const float output_sum = with_peephole(args, GATE_O, gates[GATE_O], sums[GATE_O], *state);
    return cell_output(args, activate_gate(args, GATE_O, gates[GATE_O], output_sum, unused), *state);
}

KERNEL void lstm_chained(INPUT(input_projection), INPUT(recurrence), CELL_PARAMETERS, OUTPUT(chain), OUTPUT(dst),
                         SCALARS(ChainArgs chain_args)) {
    local uint ticket;
    local float h[POLLS * GROUP_SIZE];
    local PartialSums partials;
    const CellArgs* const args = &chain_args.cell;
    const Parameters from = CELL_TENSORS;
    const uint item = get_local_id(0), cells = args->cells;

    if (item == 0)
        ticket = atomic_inc((Chain)TENSOR(chain)) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint iteration = ticket;
    const uint first_cell = divmod(&iteration, chain_args.slices) * CELLS;
    const uint first_row = divmod(&iteration, chain_args.batch_tiles) * chain_args.batch_tile;
    const uint end_row = min(first_row + chain_args.batch_tile, (uint)args->batch_size);
    const int step = chain_args.cell.backwards ? chain_args.cell.steps - 1 - iteration : iteration;

    float weights[GATES][WEIGHTS_PER_ITEM];
    load_weights(&chain_args, TENSOR(recurrence), first_cell + item / TEAM, item % TEAM, weights);

    // The first work-items also finish one cell of one sequence each.
    const uint row = item / CELLS, cell = first_cell + item % CELLS;
    Gate gates[GATES];
    UNROLL
    for (int gate = 0; gate < GATES; ++gate) {
        const Gate own = read_gate(args, from, gate, min(cell, cells - 1));
        gates[gate].bias = own.bias;
        gates[gate].peephole = own.peephole;
        gates[gate].norm_weight = own.norm_weight;
    }

    for (uint batch = first_row; batch < end_row; batch += ROWS) {
        const uint rows = min(end_row - batch, (uint)ROWS);
        const Chain before = (Chain)TENSOR(chain) + CHAIN_HEADER + (iteration * args->batch_size + batch) * 2 * cells;
        const Chain own = before + 2 * row * cells + cell;
        const bool finishes = row < rows && cell < cells;
        const bool running = finishes && is_running(args, from, batch + row, step);
        float sums[GATES];
        UNROLL
        for (int gate = 0; gate < GATES; ++gate)
            sums[gate] = finishes ? load(f32, TENSOR(input_projection),
                                         ((step * args->batch_size + batch + row) * GATES + gate) * cells + cell)
                                  : 0;

        await_rows(args, before, rows, iteration == 0, h);
        uint state_bits = finishes ? peek(own + cells) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        const float old_output = finishes ? h[row * PADDED + cell] : 0;
        multiply_rows(weights, h, partials);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_partials(partials);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (finishes) {
            while (state_bits == UNSET && iteration > 0)
                state_bits = peek(own + cells);
            UNROLL
            for (int gate = 0; gate < GATES; ++gate)
                sums[gate] += partials[row][item % CELLS][gate][0];
            float state = as_float(state_bits);
            const float output = running ? advance_cell(args, gates, sums, &state) : old_output;
            publish(own + args->batch_size * 2 * cells, output);
            publish(own + args->batch_size * 2 * cells + cells, state);
            write_dst(args, TENSOR(dst), step, batch + row, cell, running ? output : 0);
        }
    }
}
