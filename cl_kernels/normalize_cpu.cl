// One work-item takes a whole line in three passes; the second and third find it in the cache.
#include "normalize.h"

// Terms are summed in blocks, which keeps the rounding error of a line of millions small.
#define BLOCK (256 * ADVANCE)

KERNEL void normalize_cpu(INPUT_IN_PLACE(src), OUTPUT(dst), const NormalizeArgs args) {
    const Line line = line_at(&args, get_global_id(0));
    const uint length = line.length;
    Summary summary;

    vec centers = NO_CENTER;
    for (uint i = 0; i < length; i += ADVANCE)
        centers = MERGE_CENTERS(centers, within(line, i, read_line(&args, TENSOR(src), line, i), NO_CENTER));
    summary.center = center_of(centers);

    vec terms = 0;
    for (uint first = 0; first < length; first += BLOCK) {
        vec block = 0;
        for (uint i = first; i < min(first + BLOCK, length); i += ADVANCE)
            block += within(line, i, term(&args, read_line(&args, TENSOR(src), line, i), summary.center), 0);
        terms += block;
    }
    summary.spread = spread_of(terms);

    for (uint i = 0; i < length; i += ADVANCE)
        write_line(&args, TENSOR(dst), line, i, normalized(&args, read_line(&args, TENSOR(src), line, i), summary));
}
