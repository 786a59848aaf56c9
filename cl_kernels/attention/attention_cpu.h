// What the CPU's kernels of attention share.
#pragma once

#include "attention/attention.h"

/// Stores a query's results from `column` on, and computes again those that are not finite.
INLINE void store_results(const AttentionArgs* args, const Head* head, int query, int column, vec values) {
    const Lanes results = {values};
    store_strided(DST_TYPE, head->dst, head->dst_at + query * args->dst.row + column * args->dst.column.stride,
                  args->dst.column, args->value_size - column, values);
    uint spoilt = 0;
    if (!all(isfinite(values)))
        for (int i = 0; i < VEC; ++i)
            spoilt |= (isfinite(results.lanes[i]) ? 0U : 1U) << i;
    for (int i = 0; spoilt != 0; i += 8, spoilt >>= 8)
        attend_directly(args, head, query, column + i, spoilt);
}
