// One work-item takes a whole line, in a pass for each statistic and one to apply them. It holds the first HELD vectors
// as floats, and for softmax then their terms; the rest it finds in the cache.
#include "reduce/normalize.h"

// Sums go block by block, which keeps the rounding error of a long line small.
#define BLOCK 256

typedef struct {
    SrcPtr src, dst;
    Line line;
    uint whole, vectors; ///< Those that are held are whole.
    vec* held;
} Row;

INLINE vec at(const Row* row, uint i) { return read_line(SRC_TYPE, row->src, row->line, i * ADVANCE); }

/// Of the lines that are likely to come next, while this one is worked on.
INLINE void prefetch_later(const Row* row, uint i) {
    const Line line = row->line;
    const uint ahead = LANES_ALONG ? line.length : 2 * VEC;
    prefetch_line(address_of(SRC_TYPE, row->src, line.src_at + i * ADVANCE * line.src_stride + ahead));
    prefetch_line(
        address_of(DST_TYPE, row->dst, line.dst_at + i * ADVANCE * line.dst_stride + (LANES_ALONG ? 0 : ahead)));
}

#define HIGHER(a, b) ((a) > (b) ? (a) : (b)) // One instruction, which fmax is not.
INLINE vec higher(vec a, vec b) { return HIGHER(a, b); }

// By halves, or a short line would wait for a chain through all sixteen lanes.
#if LANES_ALONG
#define FOLD_LANES(name, combine)                                                                                      \
    INLINE float name(vec lanes) {                                                                                     \
        const float8 eight = combine(lanes.lo, lanes.hi);                                                              \
        const float4 four = combine(eight.lo, eight.hi);                                                               \
        const float2 two = combine(four.lo, four.hi);                                                                  \
        return combine(two.x, two.y);                                                                                  \
    }
#else
#define FOLD_LANES(name, combine)                                                                                      \
    INLINE vec name(vec lanes) { return lanes; }
#endif
#define SUM(a, b) ((a) + (b))
FOLD_LANES(highest_of_lanes, HIGHER)
FOLD_LANES(total_of_lanes, SUM)

INLINE vec highest_of(const NormalizeArgs* args, const Row* row) {
    vec even = initial_max(args), odd = even; // Two, so that neither waits.
    const Line line = row->line;
    const bool is_dense = line.src_lanes.dense && (LANES_ALONG || line.neighbours >= VEC);
    for (uint i = 0; i < row->whole; ++i) {
        const vec x = is_dense ? load_vec(SRC_TYPE, row->src, line.src_at + i * ADVANCE * line.src_stride) : at(row, i);
        const vec next = higher(height(row->held[i] = x), odd);
        odd = even;
        even = next;
    }
    for (uint i = row->whole; i < row->vectors; ++i)
        even = higher(within(line, i * ADVANCE, height(at(row, i)), initial_max(args)), even);
    return higher(even, odd);
}

/// Of the terms, or else of the deviations.
INLINE Stat total_over(const NormalizeArgs* args, const Row* row, LineStats summary, bool of_terms) {
    vec total = 0;
    for (uint first = 0; first < row->vectors; first += BLOCK) {
        const uint end = min(first + BLOCK, row->vectors);
        vec block = 0;
        for (uint i = first; i < min(end, row->whole); ++i) {
            const vec value = of_terms ? term(args, row->held[i], summary) : deviation(row->held[i], summary);
            if (KIND == softmax)
                row->held[i] = value;
            block += value;
            if (of_terms)
                prefetch_later(row, i);
        }
        for (uint i = max(first, row->whole); i < end; ++i) {
            const vec x = at(row, i);
            block += within(row->line, i * ADVANCE, of_terms ? term(args, x, summary) : deviation(x, summary), 0);
        }
        total += block;
    }
    return total_of_lanes(total);
}

KERNEL void normalize_cpu(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), SCALARS(NormalizeArgs args)) {
    const Line line = line_at(&args.lines, get_global_id(0), VEC);
    const Weights weights = WEIGHTS;
    vec held[HELD];
    const Row row = {
        TENSOR(src), TENSOR(dst), line, min(line.length / ADVANCE, (uint)HELD), (line.length + ADVANCE - 1) / ADVANCE,
        held};

    LineStats summary = {max_from(highest_of_lanes(highest_of(&args, &row))), 0, 0};
    for (int pass = 0; pass < MEAN_PASSES; ++pass)
        summary.mean += total_over(&args, &row, summary, false) / (float)line.length;
    summary.term_sum = total_over(&args, &row, summary, true);

    for (uint i = 0; i < row.vectors; ++i) {
        const vec y = KIND == softmax && i < row.whole
                          ? held[i] * (1 / summary.term_sum)
                          : normalized(&args, i < row.whole ? held[i] : at(&row, i), summary);
        write_line(DST_TYPE, TENSOR(dst), line, i * ADVANCE, result_of(&args, &weights, line, i * ADVANCE, y));
    }
}
