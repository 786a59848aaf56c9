// One work-item takes whole lines, each in a pass for each statistic and one to apply them. It holds the first HELD
// vectors as floats, and for softmax then their terms; the rest it finds in the cache.
#include "reduce/normalize.h"

// Sums go block by block, which keeps the rounding error of a long line small.
#define BLOCK 256

typedef struct {
    SrcPtr src;
    DstPtr dst;
    Line line;
    uint held_vectors, whole_vectors, vectors; ///< Each counts in the next.
    vec* held;
} Row;

INLINE vec whole_vector(const Row* row, uint i) {
    return read_line(SRC_TYPE, row->src, whole_at(row->line, i * ADVANCE), i * ADVANCE);
}

INLINE vec partial_vector(const Row* row, uint i) { return read_line(SRC_TYPE, row->src, row->line, i * ADVANCE); }

/// Of the lines that are likely to come next, while this one is worked on.
INLINE void prefetch_later(const Row* row, uint i) {
    const Line line = whole_at(row->line, 0);
    const uint ahead = LANES_ALONG ? row->line.length : 2 * VEC;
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
    uint i = 0;
    for (; i + 2 <= row->held_vectors; i += 2) {
        even = higher(height(row->held[i] = whole_vector(row, i)), even);
        odd = higher(height(row->held[i + 1] = whole_vector(row, i + 1)), odd);
    }
    for (; i < row->held_vectors; ++i)
        even = higher(height(row->held[i] = whole_vector(row, i)), even);
    for (; i < row->whole_vectors; ++i)
        even = higher(height(whole_vector(row, i)), even);
    for (; i < row->vectors; ++i)
        odd = higher(within(row->line, i * ADVANCE, height(partial_vector(row, i)), initial_max(args)), odd);
    return higher(even, odd);
}

INLINE vec summand(const NormalizeArgs* args, vec x, LineStats summary, bool is_term) {
    return is_term ? term(args, x, summary) : deviation(x, summary);
}

/// Of the terms, or else of the deviations.
INLINE Stat total_over(const NormalizeArgs* args, const Row* row, LineStats summary, bool of_terms) {
    vec total = 0;
    for (uint i = 0; i < row->vectors;) {
        const uint end = min(i + BLOCK, row->vectors);
        vec block = 0;
        UNROLL_BY(2)
        for (; i < min(end, row->held_vectors); ++i) {
            const vec value = summand(args, row->held[i], summary, of_terms);
            if (KIND == softmax)
                row->held[i] = value;
            block += value;
            if (of_terms)
                prefetch_later(row, i);
        }
        UNROLL_BY(2)
        for (; i < min(end, row->whole_vectors); ++i)
            block += summand(args, whole_vector(row, i), summary, of_terms);
        for (; i < end; ++i)
            block += within(row->line, i * ADVANCE, summand(args, partial_vector(row, i), summary, of_terms), 0);
        total += block;
    }
    return total_of_lanes(total);
}

INLINE void write_result(const NormalizeArgs* args, const Weights* weights, DstPtr dst, Line line, uint i, vec y) {
    write_line(DST_TYPE, dst, line, i * ADVANCE, result_of(args, weights, line, i * ADVANCE, y));
}

INLINE void normalize_row(const NormalizeArgs* args, const Weights* weights, const Row* row) {
    LineStats summary = {max_from(highest_of_lanes(highest_of(args, row))), 0, 0};
    for (int pass = 0; pass < MEAN_PASSES; ++pass)
        summary.mean += total_over(args, row, summary, false) / (float)row->line.length;
    summary.term_sum = total_over(args, row, summary, true);

    uint i = 0;
    for (; i < row->held_vectors; ++i)
        write_result(args, weights, row->dst, whole_at(row->line, i * ADVANCE), i,
                     KIND == softmax ? row->held[i] * (1 / summary.term_sum) : normalized(args, row->held[i], summary));
    UNROLL_BY(2)
    for (; i < row->whole_vectors; ++i) {
        write_result(args, weights, row->dst, whole_at(row->line, i * ADVANCE), i,
                     normalized(args, whole_vector(row, i), summary));
        prefetch_later(row, i);
    }
    for (; i < row->vectors; ++i)
        write_result(args, weights, row->dst, row->line, i, normalized(args, partial_vector(row, i), summary));
}

KERNEL void normalize_cpu(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), SCALARS(NormalizeArgs args)) {
    const NormalizeArgs own = args; // Which no store can change, so that what follows from it leaves the loops.
    const Weights weights = WEIGHTS;
    vec held[HELD];
    const uint lines = own.lines.starts.count, share = (lines - 1) / (uint)get_num_groups(0) + 1;
    for (uint index = get_group_id(0) * share; index < min(((uint)get_group_id(0) + 1) * share, lines); ++index) {
        const Line line = line_at(&own.lines, index, VEC);
        const uint whole = lanes_at(line, 0) < VEC ? 0 : line.length / ADVANCE;
        const Row row = {
            TENSOR(src), TENSOR(dst), line, min(whole, (uint)HELD), whole, (line.length + ADVANCE - 1) / ADVANCE, held};
        normalize_row(&own, &weights, &row);
    }
}
