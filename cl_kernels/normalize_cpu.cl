// One work-item takes a whole line in three passes; the second and third find it in the cache.
#include "normalize.h"

// Sums go block by block, which keeps the rounding error of a line of millions small.
#define BLOCK (256 * ADVANCE)
#define EACH_IN_BLOCK(i, first) for (uint i = first; i < min(first + BLOCK, line.length); i += ADVANCE)

KERNEL void normalize_cpu(INPUT_IN_PLACE(src), WEIGHT_PARAMETERS, OUTPUT(dst), const NormalizeArgs args) {
    const Line line = line_at(&args.lines, get_global_id(0), VEC);
    const Source src = TENSOR(src);
    Summary summary;

    vec seen = args.least_center;
    for (uint first = 0; first < line.length; first += BLOCK) {
        vec block = args.least_center;
        EACH_IN_BLOCK (i, first) {
            block = MERGE_EVIDENCE(block, within(line, i, evidence(read_line(TYPE, src, line, i)), args.least_center));
        }
        seen = MERGE_EVIDENCE(seen, block);
    }
    summary.center = center_from(evidence_of_lanes(seen), line.length);

    vec terms = 0;
    for (uint first = 0; first < line.length; first += BLOCK) {
        vec block = 0;
        EACH_IN_BLOCK (i, first) {
            block += within(line, i, term(&args, read_line(TYPE, src, line, i), summary.center), 0);
        }
        terms += block;
    }
    summary.spread = spread_of_lanes(terms);

    for (uint i = 0; i < line.length; i += ADVANCE)
        write_line(TYPE, TENSOR(dst), line, i,
                   result_at(&args, TENSOR(scale), TENSOR(bias), line, i, read_line(TYPE, src, line, i), summary));
}
