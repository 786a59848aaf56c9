// A step of a GRU, or with one gate of a plain RNN. A work-item has one cell, and counts its own steps.
#include "activation.h"
#include "args/gru.h"

typedef struct {
    uint direction, stream, cell, step;
} Place;

INLINE Place place_of(const GruArgs* args, int iteration) {
    uint rest = get_global_id(0);
    const uint cell = divmod(&rest, args->cells), stream = divmod(&rest, args->batch_size);
    const Place place = {rest, stream, cell,
                         rest == 1 || args->first_is_backwards ? args->steps - 1 - iteration : iteration};
    return place;
}

/// What the input and the state add to a gate, each with its bias.
INLINE float2 terms_of(const GruArgs* args, const Place* at, SrcPtr projection, SrcPtr sums, SrcPtr bias, bool has_bias,
                       int gate) {
    const uint rows = GATES * args->cells.value, row = gate * args->cells.value + at->cell,
               streams = args->batch_size.value;
    float2 terms =
        (float2)(load(f32, projection, ((at->direction * args->steps + at->step) * streams + at->stream) * rows + row),
                 load(f32, sums, (at->direction * streams + at->stream) * rows + row));
    const uint first = at->direction * args->bias_strides[0] + row * args->bias_strides[1];
    if (has_bias)
        terms += (float2)(load(TYPE, bias, first), load(TYPE, bias, first + rows * args->bias_strides[1]));
    return terms;
}
#define TERMS(gate) terms_of(&args, &at, TENSOR(projection), TENSOR(sums), TENSOR(bias), IS_PRESENT(bias), gate)

INLINE float activate(const GruArgs* args, const Place* at, bool is_candidate, float2 terms) {
    const float x = unary_clip(terms.x + terms.y, -args->clip, args->clip);
#define APPLY(function, index) function(x, args->functions[index].alpha, args->functions[index].beta)
    if (at->direction == 0)
        return is_candidate ? APPLY(CANDIDATE_0, 1) : APPLY(GATE_0, 0);
    return is_candidate ? APPLY(CANDIDATE_1, 3) : APPLY(GATE_1, 2);
}

KERNEL void reset_state(INPUT(projection), INPUT(sums), INPUT(bias), INPUT(counters), INPUT(h), OUTPUT(reset),
                        SCALARS(GruArgs args)) {
    const uint own = get_global_id(0);
    if (own >= args.count)
        return;
    const Place at = place_of(&args, ((global const int*)TENSOR(counters))[own]);
    store(f32, TENSOR(reset), own, activate(&args, &at, false, TERMS(1)) * load(f32, TENSOR(h), own));
}

KERNEL void update_state(INPUT(projection), INPUT(sums), INPUT(bias), INPUT(lengths), OUTPUT(counters), OUTPUT(h),
                         OUTPUT(dst), SCALARS(GruArgs args)) {
    const uint own = get_global_id(0);
    if (own >= args.count)
        return;
    const Place at = place_of(&args, ((global int*)TENSOR(counters))[own]++);
    float h = 0;
    if (!IS_PRESENT(lengths) || (int)at.step < ((global const int*)TENSOR(lengths))[at.stream * args.length_stride]) {
        float2 terms = TERMS(GATES - 1);
        if (GATES > 1 && !RESETS_FIRST)
            terms.y *= activate(&args, &at, false, TERMS(1));
        h = activate(&args, &at, true, terms);
        if (GATES > 1) {
            const float kept = activate(&args, &at, false, TERMS(0));
            h = (1 - kept) * h + kept * load(f32, TENSOR(h), own);
        }
        store(f32, TENSOR(h), own, h);
    }
    const uint* const by = args.dst_strides;
    store(TYPE, TENSOR(dst), at.step * by[0] + at.direction * by[1] + at.stream * by[2] + at.cell * by[3], h);
}
