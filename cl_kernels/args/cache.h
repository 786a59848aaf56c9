#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    IterSpace space;          ///< Over the cache, src and the positions.
    unsigned position_stride; ///< In the cache.
    unsigned valid_positions; ///< From 0 on.
} CacheAppendArgs;

/// The strides of `[batch, head, token, element]`.
typedef struct {
    unsigned batch, head, token, element;
} HeadStrides;

typedef struct {
    unsigned count;
    FastDivisor items, heads, tokens; ///< A work-item has two vectors. The heads are of src, then keys, then values.
    unsigned size, pairs;
    unsigned src_heads, key_heads;
    int interleaved;
    /// Under HAS_POSITIONS, a token's is the one that it finds, plus `position_step` times its index.
    unsigned position_batch, position_token, position_step, valid_positions;
    unsigned cache_positions; ///< Those that are valid for the caches.
    HeadStrides cos, sin;     ///< A table has the positions for its tokens.
    HeadStrides src, dst, keys, key_cache, values, value_cache;
} RotaryArgs;

END_SHARED
