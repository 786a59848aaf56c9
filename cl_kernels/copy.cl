// Moves elements from SRC_TYPE to DST_TYPE by way of LANE.
#include "elementwise.h"

KERNEL void copy(INPUT_IN_PLACE(src), OUTPUT(dst), const Sweep sweep) {
    EACH_CHUNK (chunk, sweep)
        WRITE(DST_TYPE, dst, sweep, chunk, READ(SRC_TYPE, src, 1, sweep, chunk));
}

KERNEL void fill(OUTPUT(dst), const FillArgs args) {
    const lane bits = wide_argument(args.bits);
    EACH_CHUNK (chunk, args.sweep)
        WRITE(DST_TYPE, dst, args.sweep, chunk, (vec)bits);
}
