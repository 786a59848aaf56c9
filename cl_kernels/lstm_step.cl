// All the gates of one step, after its matrix product. A work-group takes one stream, so that it can normalize.
#include "lstm.h"

typedef float Share;

INLINE void combine(int what, float* a, float b) { *a += b; }

#include "combine.h"

#define EACH_OWN(cell, count) for (uint cell = get_local_id(0) * VEC; cell < (count); cell += GROUP_SIZE * VEC)

/// One stream's rows of the sums and of the cell state.
typedef struct {
    Source sums;
    Target state;
} Stream;

INLINE vec read_dense(Source row, uint first, uint index, int count) {
    return gather(f32, row, first + index, (Step){1, true}, count - index);
}

INLINE void write_dense(Target row, uint first, uint index, int count, vec value) {
    scatter(f32, row, first + index, (Step){1, true}, count - index, value);
}

INLINE vec gate_sum(const CellArgs* args, Stream stream, int gate, Gate own, uint cell) {
    return with_peephole(args, gate, own, read_dense(stream.sums, gate * args->cells, cell, args->cells),
                         read_dense(stream.state, 0, cell, args->cells));
}

INLINE void measure(const CellArgs* args, Parameters from, Stream stream, int gate, local float* board,
                    Moments* moments) {
    moments->mean = 0;
    moments->scale = 1;
    if (!LAYER_NORM)
        return;
    const Team team = whole_group();
    vec total = 0;
    EACH_OWN (cell, args->cells) {
        total += gate_sum(args, stream, gate, read_gate(args, from, gate, cell), cell);
    }
    moments->mean = combine_over(team, 0, board, sum_lanes(total)) / args->cells;
    total = 0;
    EACH_OWN (cell, args->cells) {
        const vec distance = gate_sum(args, stream, gate, read_gate(args, from, gate, cell), cell) - moments->mean;
        total += first_lanes(distance * distance, args->cells - cell, 0);
    }
    moments->scale = rsqrt(combine_over(team, 1, board, sum_lanes(total)) / args->cells + 1e-8f);
}

INLINE vec gate_value(const CellArgs* args, Parameters from, Stream stream, int gate, uint cell, Moments moments) {
    const Gate own = read_gate(args, from, gate, cell);
    return open_gate(args, gate, own, gate_sum(args, stream, gate, own, cell), moments);
}

/// A stream that has ended keeps its `h`.
INLINE void emit(const StepArgs* args, bool running, Target h, Target dst, uint output, vec value) {
    const uint stream = get_group_id(0);
    if (running)
        write_dense(h, stream * args->cell.outputs, output, args->cell.outputs, value);
    write_dst(&args->cell, dst, args->step, stream, output, running ? value : (vec)0);
}

/// If PROJECTED, `h` is the projection's input, and `lstm_emit` finishes the step.
KERNEL void lstm_gates(INPUT(sums), CELL_PARAMETERS, OUTPUT(c), OUTPUT(h), OUTPUT(dst), const StepArgs step) {
    local float board[2 * GROUP_SIZE];
    const CellArgs* const args = &step.cell;
    const Parameters from = OPEN_PARAMETERS;
    const uint first = get_group_id(0) * args->cells;
    const Stream stream = {TENSOR(sums) + sizeof(float) * GATES * first, TENSOR(c) + sizeof(float) * first};
    const bool running = is_running(args, from, get_group_id(0), step.step);

    Moments moments[GATES];
    UNROLL
    for (int gate = 0; gate < GATES; ++gate)
        if (gate != GATE_O)
            measure(args, from, stream, gate, board, &moments[gate]);
    EACH_OWN (cell, running ? args->cells : 0) {
        vec open[GATES];
        UNROLL
        for (int gate = 0; gate < GATES; ++gate)
            if (gate != GATE_O)
                open[gate] = gate_value(args, from, stream, gate, cell, moments[gate]);
        const vec state = read_dense(stream.state, 0, cell, args->cells);
        write_dense(stream.state, 0, cell, args->cells, next_state(args, open, state));
    }

    // The output gate's peephole sees the new state.
    measure(args, from, stream, GATE_O, board, &moments[GATE_O]);
    EACH_OWN (cell, args->cells) {
        const vec value = cell_output(args, gate_value(args, from, stream, GATE_O, cell, moments[GATE_O]),
                                      read_dense(stream.state, 0, cell, args->cells));
        if (PROJECTED)
            write_dense(TENSOR(h), first, cell, args->cells, value);
        else
            emit(&step, running, TENSOR(h), TENSOR(dst), cell, value);
    }
}

KERNEL void lstm_emit(INPUT(projected), CELL_PARAMETERS, OUTPUT(h), OUTPUT(dst), const StepArgs step) {
    const Parameters from = OPEN_PARAMETERS;
    const int outputs = step.cell.outputs;
    const bool running = is_running(&step.cell, from, get_group_id(0), step.step);
    EACH_OWN (output, outputs) {
        emit(&step, running, TENSOR(h), TENSOR(dst), output,
             read_dense(TENSOR(projected), get_group_id(0) * outputs, output, outputs));
    }
}
