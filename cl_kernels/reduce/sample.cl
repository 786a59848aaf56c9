// Sampling by the Gumbel-max trick: once each logit has its own noise, the largest is a draw from their softmax. Top-k
// and top-p come down to the least logit that takes part, which a radix selection finds without sorting.
#include "args/sample.h"
#include "philox.h"
#include "vector.h"

#define DIGIT_BITS 8
#define BINS (1 << DIGIT_BITS)

/// Keys sort as their logits do, with one for both zeros, and 0 for a NaN.
INLINE uint key_of(float logit) {
    const uint bits = logit == 0 ? 0 : as_uint(logit);
    return logit != logit ? 0 : bits >> 31 ? ~bits : bits | 0x80000000U;
}

INLINE float logit_of(uint key) { return as_float(key >> 31 ? key & 0x7FFFFFFFU : ~key); }

INLINE float logit_at(const SampleArgs* args, SrcPtr logits, uint row, uint word) {
    return load(TYPE, logits, row * args->row_stride + word * args->word_stride);
}

/// Sums of 64 bits. Being integers, they do not depend on the order of the atomics.
typedef struct {
    uint low[BINS], high[BINS];
    uint largest;
} Histogram;

INLINE ulong bin_at(local Histogram* histogram, int bin) { return upsample(histogram->high[bin], histogram->low[bin]); }

/// The greatest key from which on the weights add up to enough, among keys from `least` on. With `by_probability` a
/// weight is relative to that of the `largest` logit, and enough is `top_p` of all; otherwise each counts towards
/// `top_k`.
INLINE uint select_key(const SampleArgs* args, SrcPtr logits, local Histogram* histogram, bool by_probability,
                       uint least, float largest) {
    uint prefix = 0;
    ulong wanted = args->top_k;
    NO_UNROLL
    for (int shift = 32 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint bin = get_local_id(0); bin < BINS; bin += GROUP_SIZE)
            histogram->low[bin] = histogram->high[bin] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(4)
        for (uint word = get_local_id(0); word < args->words.value; word += GROUP_SIZE) {
            const float logit = logit_at(args, logits, get_group_id(0), word);
            const uint key = key_of(logit), bin = key >> shift & (BINS - 1);
            if (key < least || (key ^ prefix) >> shift >= BINS)
                continue;
            const float ratio = !by_probability || logit == largest ? 1 : exp((logit - largest) / args->temperature);
            const uint weight = !by_probability ? 1 : ratio > 0 ? convert_uint_sat(ratio * 0x1p32f) : 0;
            if (weight > 0 && atomic_add(&histogram->low[bin], weight) > ~weight)
                atomic_inc(&histogram->high[bin]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        if (by_probability && shift == 32 - DIGIT_BITS) {
            ulong total = 0;
            for (int bin = 0; bin < BINS; ++bin)
                total += bin_at(histogram, bin);
            wanted = max(min(convert_ulong(args->top_p * convert_float(total)), total), 1UL);
        }
        int bin = BINS - 1;
        for (; bin > 0 && bin_at(histogram, bin) < wanted; --bin)
            wanted -= bin_at(histogram, bin);
        prefix |= (uint)bin << shift;
    }
    return prefix;
}

/// A work-group for each row.
KERNEL void find_least_key(INPUT(logits), OUTPUT(least_keys), SCALARS(SampleArgs args)) {
    local Histogram histogram;
    if (get_local_id(0) == 0)
        histogram.largest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint own = 0;
    for (uint word = get_local_id(0); TOP_P && word < args.words.value; word += GROUP_SIZE)
        own = max(own, key_of(logit_at(&args, TENSOR(logits), get_group_id(0), word)));
    atomic_max(&histogram.largest, own);

    uint least = 0;
    if (TOP_K)
        least = select_key(&args, TENSOR(logits), &histogram, false, 0, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (TOP_P)
        least = max(least, select_key(&args, TENSOR(logits), &histogram, true, least, logit_of(histogram.largest)));
    if (get_local_id(0) == 0)
        ((global uint*)TENSOR(least_keys))[get_group_id(0)] = least;
}

KERNEL void add_noise(INPUT(logits), INPUT(least_keys), INPUT(seed), INPUT(step), OUTPUT(scores),
                      SCALARS(SampleArgs args)) {
    uint row = get_global_id(0);
    if (row >= args.count)
        return;
    const uint word = divmod(&row, args.words);
    const float logit = logit_at(&args, TENSOR(logits), row, word);
    float score = logit != logit ? logit : -INFINITY;
    if (!(TOP_K || TOP_P) || key_of(logit) >= ((global const uint*)TENSOR(least_keys))[row]) {
        const ulong key = load_index(SEED_TYPE, TENSOR(seed), row * args.seed_stride);
        const ulong turn = load_index(STEP_TYPE, TENSOR(step), row * args.step_stride);
        const uint bits = philox(key, turn, word).x;
        // The winners are those near 0, where floats are finest.
        const float uniform = fmin((bits + 0.5f) * 0x1p-32f, 1 - 0x1p-24f);
        score = logit - args.temperature * log(-log1p(-uniform));
    }
    ((global float*)TENSOR(scores))[get_global_id(0)] = score;
}
