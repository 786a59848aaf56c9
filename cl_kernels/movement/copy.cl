// Moves elements from SRC_TYPE to DST_TYPE by way of SCALAR.
#include "elementwise.h"

KERNEL void copy(INPUT_IN_PLACE(src), OUTPUT(dst), SCALARS(IterSpace space)) {
    EACH_CHUNK (chunk, space)
        WRITE(DST_TYPE, dst, space, chunk, READ(SRC_TYPE, src, 1, space, chunk));
}

KERNEL void fill(OUTPUT(dst), SCALARS(FillArgs args)) {
    const scalar_t bits = read_i64(args.bits);
    EACH_CHUNK (chunk, args.space)
        WRITE(DST_TYPE, dst, args.space, chunk, (vec)bits);
}
