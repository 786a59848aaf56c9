// The arithmetic of an LSTM cell. With CIFG there are three GATES, and no input gate among them.
#pragma once

#include "activation.h"
#include "args/lstm.h"

enum { GATE_I = GATES - 4, GATE_O, GATE_F, GATE_G };

typedef struct {
    SrcPtr bias, peephole, norm_weights, lengths;
} Parameters;

#define CELL_PARAMETERS INPUT(bias), INPUT(peephole), INPUT(norm_weights), INPUT(lengths)
#define CELL_TENSORS                                                                                                   \
    { TENSOR(bias), TENSOR(peephole), TENSOR(norm_weights), TENSOR(lengths) }

/// What belongs to one gate of a vector of cells.
typedef struct {
    vec bias, peephole, norm_weight;
} Gate;

/// The mean of a gate over all cells, and the reciprocal of its deviation.
typedef struct {
    float mean, scale;
} Moments;

INLINE vec read_row(const CellArgs* args, SrcPtr row, OptionalRow layout, int part, uint cell) {
    const uint at = (part * args->cells + cell) * layout.step.stride;
    return layout.present ? load_strided(TYPE, row, at, layout.step, args->cells - cell) : (vec)0;
}

INLINE Gate read_gate(const CellArgs* args, Parameters from, int gate, uint cell) {
    const Gate result = {read_row(args, from.bias, args->bias, gate, cell) +
                             read_row(args, from.bias, args->bias, GATES + gate, cell),
                         gate == GATE_G ? (vec)0 : read_row(args, from.peephole, args->peephole, gate, cell),
                         LAYER_NORM ? read_row(args, from.norm_weights, args->norm_weights, gate, cell) : (vec)1};
    return result;
}

INLINE bool is_running(const CellArgs* args, Parameters from, uint batch, int step) {
    return !args->lengths.present ||
           args->first_step + step < ((global const int*)from.lengths)[batch * args->lengths.step.stride];
}

INLINE vec with_peephole(const CellArgs* args, int gate, Gate own, vec sum, vec state) {
    return gate != GATE_G && args->peephole.present ? sum + own.peephole * state : sum;
}

/// `sum` has its peephole.
INLINE vec activate_gate(const CellArgs* args, int gate, Gate own, vec sum, Moments moments) {
    if (LAYER_NORM)
        sum = own.norm_weight * ((sum - moments.mean) * moments.scale);
    sum = unary_clip(sum + own.bias, -args->clip, args->clip);
    return gate == GATE_G ? CANDIDATE_FUNCTION(sum, args->candidate.alpha, args->candidate.beta)
                          : GATE_FUNCTION(sum, args->gate.alpha, args->gate.beta);
}

/// `activated` has the values of all gates but the output gate.
INLINE vec next_state(const CellArgs* args, const vec* activated, vec state) {
    const vec input = GATES == 4 ? activated[0] : 1 - activated[GATE_F];
    return unary_clip(activated[GATE_F] * state + input * activated[GATE_G], -args->cell_clip, args->cell_clip);
}

INLINE vec cell_output(const CellArgs* args, vec output_gate, vec state) {
    return output_gate * CELL_FUNCTION(state, args->cell.alpha, args->cell.beta);
}

INLINE void write_dst(const CellArgs* args, DstPtr dst, int step, uint batch, uint output, vec value) {
    const uint at = step * args->dst_step_stride + batch * args->dst_batch_stride + output * args->dst.stride;
    store_strided(TYPE, dst, at, args->dst, args->outputs - output, value);
}
