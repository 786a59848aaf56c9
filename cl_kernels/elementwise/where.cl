// dst = condition ? a : b, in integers as wide as the elements.
#include "elementwise.h"

KERNEL void where(INPUT_IN_PLACE(condition), INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const IterSpace space) {
    EACH_CHUNK (chunk, space) {
        const vec condition = READ(u8, condition, 1, space, chunk);
        const vec a = READ(SRC_TYPE, a, 2, space, chunk);
        const vec b = READ(SRC_TYPE, b, 3, space, chunk);
        WRITE(DST_TYPE, dst, space, chunk, condition != (vec)0 ? a : b);
    }
}
