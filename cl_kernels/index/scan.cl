// Running sums. A work-item takes one chunk of a line, and starts from the sum of those before it.
#include "args/index.h"
#include "index/number.h"

KERNEL void scan(INPUT(src), INPUT(carries), OUTPUT(dst), SCALARS(ScanArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.chunks, get_global_id(0));
    const uint first = at.s3 * args.chunk, end = min(first + args.chunk, args.length);
    number total = IS_PRESENT(carries) ? load_number(NUMBER_TYPE, TENSOR(carries), at.s2) : 0;
    for (uint step = first; step < end; ++step) {
        const uint position = args.reverse ? args.length - 1 - step : step;
        const number next = add_numbers(total, load_number(SRC_TYPE, TENSOR(src), at.s1 + position * args.src_stride));
        if (!args.totals_only)
            store_number(DST_TYPE, TENSOR(dst), at.s0 + position * args.dst_stride, args.exclusive ? total : next);
        total = next;
    }
    if (args.totals_only)
        store_number(DST_TYPE, TENSOR(dst), at.s0 + at.s3 * args.dst_stride, total);
}
