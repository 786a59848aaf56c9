// All the gates of one step, after its matrix product. A work-group takes one stream, so that it can normalize.
// Each stream counts its own turns, so that every step is the same launch.
#include "lstm.h"

typedef float Share;

INLINE void combine(int what, float* a, float b) { *a += b; }

#include "combine.h"

#define EACH_OWN(cell, count) for (uint cell = get_local_id(0) * VEC; cell < (count); cell += GROUP_SIZE * VEC)

/// One stream's rows of the two products and of the cell state.
typedef struct {
    Source sums, input_sums;
    Target state;
} Stream;

INLINE vec read_dense(Source row, uint first, uint index, int count) {
    return gather(f32, row, first + index, (Step){1, true}, count - index);
}

INLINE void write_dense(Target row, uint first, uint index, int count, vec value) {
    scatter(f32, row, first + index, (Step){1, true}, count - index, value);
}

INLINE vec gate_sum(const CellArgs* args, Stream stream, int gate, Gate own, uint cell) {
    const vec sum = read_dense(stream.sums, gate * args->cells, cell, args->cells) +
                    read_dense(stream.input_sums, gate * args->cells, cell, args->cells);
    return with_peephole(args, gate, own, sum, read_dense(stream.state, 0, cell, args->cells));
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

/// The step that this work-group's stream has come to. The last kernel of a step moves the count on.
INLINE int take_step(const CellArgs* args, Target turns, bool is_last) {
    global int* const count = (global int*)turns + get_group_id(0);
    const int turn = *count;
    if (is_last) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            *count = turn + 1;
    }
    return args->backwards ? args->steps - 1 - turn : turn;
}

/// A stream that has ended keeps its `h`.
INLINE void emit(const CellArgs* args, int step, bool running, Target h, Target dst, uint output, vec value) {
    const uint stream = get_group_id(0);
    if (running)
        write_dense(h, stream * args->outputs, output, args->outputs, value);
    write_dst(args, dst, step, stream, output, running ? value : (vec)0);
}

/// If PROJECTED, `h` is the projection's input, and `lstm_emit` finishes the step.
KERNEL void lstm_gates(INPUT(sums), INPUT(input_sums), CELL_PARAMETERS, OUTPUT(turns), OUTPUT(c), OUTPUT(h),
                       OUTPUT(dst), const CellArgs cell_args) {
    local float board[2 * GROUP_SIZE];
    const CellArgs* const args = &cell_args;
    const Parameters from = OPEN_PARAMETERS;
    const int step = take_step(args, TENSOR(turns), !PROJECTED);
    const uint first = get_group_id(0) * args->cells;
    const Stream stream = {TENSOR(sums) + sizeof(float) * GATES * first,
                           TENSOR(input_sums) + sizeof(float) * GATES * (step * args->streams * args->cells + first),
                           TENSOR(c) + sizeof(float) * first};
    const bool running = is_running(args, from, get_group_id(0), step);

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
            emit(args, step, running, TENSOR(h), TENSOR(dst), cell, value);
    }
}

KERNEL void lstm_emit(INPUT(projected), CELL_PARAMETERS, OUTPUT(turns), OUTPUT(h), OUTPUT(dst), const CellArgs args) {
    const Parameters from = OPEN_PARAMETERS;
    const int step = take_step(&args, TENSOR(turns), true);
    const bool running = is_running(&args, from, get_group_id(0), step);
    EACH_OWN (output, args.outputs) {
        emit(&args, step, running, TENSOR(h), TENSOR(dst), output,
             read_dense(TENSOR(projected), get_group_id(0) * args.outputs, output, args.outputs));
    }
}
