// All the gates of one step, after its matrix product. A work-group takes one sequence, so that it can normalize.
// Each sequence counts its own steps, so that every step is the same launch.
#include "rnn/lstm.h"

typedef float ReduceValue;

INLINE void combine(int what, float* a, float b) { *a += b; }

#include "all_reduce.h"

#define EACH_OWN(cell, count) for (uint cell = get_local_id(0) * VEC; cell < (count); cell += GROUP_SIZE * VEC)

/// One sequence's rows of the two products and of the cell state.
typedef struct {
    SrcPtr sums, input_projection;
    DstPtr state;
} BatchRow;

INLINE vec read_dense(SrcPtr row, uint first, uint index, int count) {
    return load_strided(f32, row, first + index, (LaneStride){1, true}, count - index);
}

INLINE void write_dense(DstPtr row, uint first, uint index, int count, vec value) {
    store_strided(f32, row, first + index, (LaneStride){1, true}, count - index, value);
}

INLINE vec gate_sum(const CellArgs* args, BatchRow row, int gate, Gate own, uint cell) {
    const vec sum = read_dense(row.sums, gate * args->cells, cell, args->cells) +
                    read_dense(row.input_projection, gate * args->cells, cell, args->cells);
    return with_peephole(args, gate, own, sum, read_dense(row.state, 0, cell, args->cells));
}

INLINE void measure(const CellArgs* args, Parameters from, BatchRow row, int gate, local float* temp_storage,
                    Moments* moments) {
    moments->mean = 0;
    moments->scale = 1;
    if (!LAYER_NORM)
        return;
    const Team team = whole_group();
    vec total = 0;
    EACH_OWN (cell, args->cells) {
        total += gate_sum(args, row, gate, read_gate(args, from, gate, cell), cell);
    }
    moments->mean = team_all_reduce(team, 0, temp_storage, sum_lanes(total)) / args->cells;
    total = 0;
    EACH_OWN (cell, args->cells) {
        const vec distance = gate_sum(args, row, gate, read_gate(args, from, gate, cell), cell) - moments->mean;
        total += first_lanes(distance * distance, args->cells - cell, 0);
    }
    moments->scale = rsqrt(team_all_reduce(team, 1, temp_storage, sum_lanes(total)) / args->cells + 1e-8f);
}

INLINE vec gate_value(const CellArgs* args, Parameters from, BatchRow row, int gate, uint cell, Moments moments) {
    const Gate own = read_gate(args, from, gate, cell);
    return activate_gate(args, gate, own, gate_sum(args, row, gate, own, cell), moments);
}

/// The step that this work-group's sequence has come to. The last kernel of a step moves the count on.
INLINE int take_step(const CellArgs* args, DstPtr step_counters, bool is_last) {
    global int* const count = (global int*)step_counters + get_group_id(0);
    const int iteration = *count;
    if (is_last) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            *count = iteration + 1;
    }
    return args->backwards ? args->steps - 1 - iteration : iteration;
}

/// A sequence that has ended keeps its `h`.
INLINE void emit(const CellArgs* args, int step, bool running, DstPtr h, DstPtr dst, uint output, vec value) {
    const uint batch = get_group_id(0);
    if (running)
        write_dense(h, batch * args->outputs, output, args->outputs, value);
    write_dst(args, dst, step, batch, output, running ? value : (vec)0);
}

/// If PROJECTED, `h` is the projection's input, and `lstm_emit` finishes the step.
KERNEL void lstm_gates(INPUT(sums), INPUT(input_projection), CELL_PARAMETERS, OUTPUT(step_counters), OUTPUT(c),
                       OUTPUT(h), OUTPUT(dst), SCALARS(CellArgs cell_args)) {
    local float temp_storage[2 * GROUP_SIZE];
    const CellArgs* const args = &cell_args;
    const Parameters from = CELL_TENSORS;
    const int step = take_step(args, TENSOR(step_counters), !PROJECTED);
    const uint first = get_group_id(0) * args->cells;
    const BatchRow row = {TENSOR(sums) + sizeof(float) * GATES * first,
                          TENSOR(input_projection) +
                              sizeof(float) * GATES * (step * args->batch_size * args->cells + first),
                          TENSOR(c) + sizeof(float) * first};
    const bool running = is_running(args, from, get_group_id(0), step);

    Moments moments[GATES];
    UNROLL
    for (int gate = 0; gate < GATES; ++gate)
        if (gate != GATE_O)
            measure(args, from, row, gate, temp_storage, &moments[gate]);
    EACH_OWN (cell, running ? args->cells : 0) {
        vec activated[GATES];
        UNROLL
        for (int gate = 0; gate < GATES; ++gate)
            if (gate != GATE_O)
                activated[gate] = gate_value(args, from, row, gate, cell, moments[gate]);
        const vec state = read_dense(row.state, 0, cell, args->cells);
        write_dense(row.state, 0, cell, args->cells, next_state(args, activated, state));
    }

    // The output gate's peephole sees the new state.
    measure(args, from, row, GATE_O, temp_storage, &moments[GATE_O]);
    EACH_OWN (cell, args->cells) {
        const vec value = cell_output(args, gate_value(args, from, row, GATE_O, cell, moments[GATE_O]),
                                      read_dense(row.state, 0, cell, args->cells));
        if (PROJECTED)
            write_dense(TENSOR(h), first, cell, args->cells, value);
        else
            emit(args, step, running, TENSOR(h), TENSOR(dst), cell, value);
    }
}

KERNEL void lstm_emit(INPUT(projected), CELL_PARAMETERS, OUTPUT(step_counters), OUTPUT(h), OUTPUT(dst),
                      SCALARS(CellArgs args)) {
    const Parameters from = CELL_TENSORS;
    const int step = take_step(&args, TENSOR(step_counters), true);
    const bool running = is_running(&args, from, get_group_id(0), step);
    EACH_OWN (output, args.outputs) {
        emit(&args, step, running, TENSOR(h), TENSOR(dst), output,
             read_dense(TENSOR(projected), get_group_id(0) * args.outputs, output, args.outputs));
    }
}
