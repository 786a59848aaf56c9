// One work-item takes a whole line, in a pass for each statistic and one to apply them. All but the first find it in
// the cache.
#include "reduce/normalize.h"

#define BLOCK (256 * ADVANCE)

/// Of the terms, or else of the deviations. It goes block by block, which keeps the rounding error of a long line
/// small.
INLINE Stat total_over(const NormalizeArgs* args, SrcPtr src, Line line, LineStats summary, bool of_terms) {
    vec total = 0;
    for (uint first = 0; first < line.length; first += BLOCK) {
        vec block = 0;
        for (uint i = first; i < min(first + BLOCK, line.length); i += ADVANCE) {
            const vec x = read_line(SRC_TYPE, src, line, i);
            block += within(line, i, of_terms ? term(args, x, summary) : deviation(x, summary), 0);
        }
        total += block;
    }
    return total_of_lanes(total);
}

KERNEL void normalize_cpu(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), SCALARS(NormalizeArgs args)) {
    const Line line = line_at(&args.lines, get_global_id(0), VEC);
    const SrcPtr src = TENSOR(src);
    const Weights weights = WEIGHTS;

    vec highest = initial_max(&args);
    for (uint i = 0; i < line.length; i += ADVANCE) {
        const vec next = within(line, i, height(read_line(SRC_TYPE, src, line, i)), initial_max(&args));
        highest = next > highest ? next : highest; // One instruction, which fmax is not.
    }
    LineStats summary = {max_from(highest_of_lanes(highest)), 0, 0};
    for (int pass = 0; pass < MEAN_PASSES; ++pass)
        summary.mean += total_over(&args, src, line, summary, false) / (float)line.length;
    summary.term_sum = total_over(&args, src, line, summary, true);

    for (uint i = 0; i < line.length; i += ADVANCE)
        write_line(DST_TYPE, TENSOR(dst), line, i,
                   result_at(&args, &weights, line, i, read_line(SRC_TYPE, src, line, i), summary));
}
