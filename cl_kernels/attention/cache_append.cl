// A copy, whose dst starts at another position for each conversation.
#include "args/cache.h"
#include "elementwise.h"

KERNEL void cache_append(INPUT(src), INPUT(positions), OUTPUT(cache), SCALARS(CacheAppendArgs args)) {
    EACH_CHUNK (chunk, args.space) {
        const ulong position = load_index(POSITION_TYPE, TENSOR(positions), chunk.at.s2);
        if (position < args.valid_positions)
            store_strided(DST_TYPE, TENSOR(cache), chunk.at.s0 + (uint)position * args.position_stride,
                          args.space.steps[0], chunk.count, READ(SRC_TYPE, src, 1, args.space, chunk));
    }
}
