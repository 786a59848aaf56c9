// All the steps of an LSTM in one launch, for when a step is shorter than a launch. VEC is 1.
//
// A step is cut into tiles: CELLS cells of a part of the batch. A work-group has the same tiles at every step, and if
// that is one, its recurrent weights stay in registers. `chain` holds a header, then h as [step + 1][batch][cell].
#include "publish.h"
#include "rnn/lstm.h"

#if USE_MMA
#include "rnn/lstm_product_mma.h"
#else
#include "rnn/lstm_product.h"
#endif

/// This group's number, and how many share the tiles. They wait for each other, so only groups that are known to be
/// running may join. The first waits a while for all the rest.
INLINE uint2 join_groups(const ChainArgs* args, Words header, local uint2* place) {
    if (get_local_id(0) == 0) {
        const uint number = atomic_inc(header) + 1;
        for (int poll = 0; number == 0 && poll < args->patience && peek(header) + 1 < get_num_groups(0); ++poll)
            continue;
        if (number == 0)
            atomic_xchg(header + 1, peek(header) + 1);
        uint count = UNSET;
        while (count == UNSET)
            count = peek(header + 1);
        *place = (uint2)(number, count);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return *place;
}

INLINE void read_gates(const CellArgs* args, Parameters from, uint cell, Gate* gates) {
    EACH (gate, GATES) {
        const Gate own = read_gate(args, from, gate, cell);
        gates[gate].bias = own.bias;
        gates[gate].peephole = own.peephole;
        gates[gate].norm_weight = own.norm_weight;
    }
}

INLINE float advance_cell(const CellArgs* args, const Gate* gates, const float* sums, float* state) {
    const Moments unused = {0, 1};
    float activated[GATES];
    EACH (gate, GATES) {
        activated[gate] =
            activate_gate(args, gate, gates[gate], with_peephole(args, gate, gates[gate], sums[gate], *state), unused);
    }
    *state = next_state(args, activated, *state);
    const float output_sum = with_peephole(args, GATE_O, gates[GATE_O], sums[GATE_O], *state);
    return cell_output(args, activate_gate(args, GATE_O, gates[GATE_O], output_sum, unused), *state);
}

KERNEL void lstm_chained(INPUT(input_projection), INPUT(recurrence), CELL_PARAMETERS, OUTPUT(chain), OUTPUT(c),
                         OUTPUT(dst), SCALARS(ChainArgs chain_args)) {
    local uint2 own_place;
    DECLARE_PRODUCT_MEMORY(memory);
    const CellArgs* const args = &chain_args.cell;
    const Parameters from = CELL_TENSORS;
    const uint cells = args->cells, step_size = args->batch_size * cells;
    const uint2 place = join_groups(&chain_args, (Words)TENSOR(chain), &own_place);
    if (place.x >= place.y)
        return;

    RecurrentWeights weights;
    Gate gates[GATES];
    for (int iteration = 0; iteration < args->steps; ++iteration) {
        const int step = args->backwards ? args->steps - 1 - iteration : iteration;
        const Words h = (Words)TENSOR(chain) + CHAIN_HEADER + iteration * step_size;
        for (uint tile = place.x; tile < chain_args.tiles; tile += place.y) {
            uint batch_tile = tile;
            const uint first_cell = divmod(&batch_tile, chain_args.slices) * CELLS, cell = first_cell + own_cell();
            if (iteration == 0 || place.y < chain_args.tiles) {
                load_weights(&chain_args, TENSOR(recurrence), first_cell, &weights);
                read_gates(args, from, min(cell, cells - 1), gates);
            }
            const uint end = min((batch_tile + 1) * chain_args.batch_tile, (uint)args->batch_size);
            for (uint first = batch_tile * chain_args.batch_tile; first < end; first += ROWS) {
                // The first work-items each finish one cell of one sequence, as they did at the step before.
                const uint rows = min(end - first, (uint)ROWS), batch = first + own_row(), own = batch * cells + cell;
                const bool finishes = own_row() < rows && cell < cells;
                const bool running = finishes && is_running(args, from, batch, step);
                float output = finishes && !running ? as_float(peek(h + own)) : 0;
                float state = finishes ? load(f32, TENSOR(c), own) : 0;
                float sums[GATES];
                EACH (gate, GATES) {
                    const uint at = ((step * args->batch_size + batch) * GATES + gate) * cells + cell;
                    sums[gate] = finishes ? load(f32, TENSOR(input_projection), at) : 0;
                }
                add_recurrence(&weights, h + first * cells, rows, cells, iteration == 0, memory, sums);
                if (running)
                    output = advance_cell(args, gates, sums, &state);
                if (finishes) {
                    publish(h + step_size + own, output);
                    store(f32, TENSOR(c), own, state);
                    write_dst(args, TENSOR(dst), step, batch, cell, running ? output : 0);
                }
                // Work-items that run in turn would wait for ever for what a later one is yet to publish.
                if (!HAS_PTX)
                    barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    }
}
