// dst = condition ? a : b, in integers as wide as the elements.
#include "elementwise.h"

KERNEL void where(INPUT_IN_PLACE(condition), INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const Sweep sweep) {
    EACH_CHUNK (chunk, sweep) {
        const vec condition = READ(u8, condition, 1, sweep, chunk);
        const vec a = READ(SRC_TYPE, a, 2, sweep, chunk);
        const vec b = READ(SRC_TYPE, b, 3, sweep, chunk);
        WRITE(DST_TYPE, dst, sweep, chunk, condition != (vec)0 ? a : b);
    }
}
