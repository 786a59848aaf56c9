// dst = the verdict that the host gives for the way a stands to b, so that one program serves every kind.
#include "elementwise.h"

KERNEL void compare(INPUT_IN_PLACE(a), INPUT_IN_PLACE(b), OUTPUT(dst), const CompareArgs args) {
    EACH_CHUNK (chunk, args.space) {
        const vec a = READ(SRC_TYPE, a, 1, args.space, chunk);
        const vec b = READ(SRC_TYPE, b, 2, args.space, chunk);
        const TruthTable when = args.truth_table;
        const vec verdict = a < b    ? (vec)when.less
                            : a > b  ? (vec)when.greater
                            : a == b ? (vec)when.equal
                                     : (vec)when.unordered;
        WRITE(DST_TYPE, dst, args.space, chunk, verdict);
    }
}
