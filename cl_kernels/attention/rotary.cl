// Rotary embedding. With APPENDS it also turns keys, and appends them and their values to two caches: all that a
// decoder does between its projection and its attention.
#include "args/cache.h"
#include "vector.h"

typedef struct {
    uint batch, head, token;
    uint2 elements;
} Place;

INLINE uint2 offsets_of(HeadStrides strides, Place place) {
    return place.batch * strides.batch + place.head * strides.head + place.token * strides.token +
           place.elements * strides.element;
}

INLINE float2 load_pair(int type, SrcPtr tensor, uint2 at) {
    return (float2)(load(type, tensor, at.x), load(type, tensor, at.y));
}

INLINE void store_pair(int type, DstPtr tensor, uint2 at, float2 pair) {
    store(type, tensor, at.x, pair.x);
    store(type, tensor, at.y, pair.y);
}

/// `angle` is a cosine and a sine.
INLINE float2 turned(float2 pair, float2 angle) { return pair * angle.x + (float2)(-pair.y, pair.x) * angle.y; }

#if APPENDS
#define NEW_ENTRIES INPUT(keys), INPUT(values),
#define CACHES OUTPUT(key_cache), OUTPUT(value_cache),
#else
#define NEW_ENTRIES
#define CACHES
#endif

KERNEL void rotary(INPUT_IN_PLACE(src), INPUT(cosines), INPUT(sines), INPUT(positions), NEW_ENTRIES OUTPUT(dst),
                   CACHES SCALARS(RotaryArgs args)) {
    uint index = get_global_id(0);
    if (index >= args.count)
        return;
    const uint item = divmod(&index, args.items);
    Place place;
    place.head = divmod(&index, args.heads);
    place.token = divmod(&index, args.tokens);
    place.batch = index;
    // Past the pairs, two neighbours are only copied. The last of an odd number stands for both.
    const bool turns = item < args.pairs;
    place.elements = turns && !args.interleaved ? (uint2)(item, item + args.pairs)
                                                : (uint2)(2 * item, min(2 * item + 1, args.size - 1));

    const ulong first = HAS_POSITIONS
                            ? load_index(POSITION_TYPE, TENSOR(positions),
                                         place.batch * args.position_batch + place.token * args.position_token)
                            : 0;
    const bool is_valid = first < args.valid_positions;
    const Place entry = {place.batch, 0, (uint)first + place.token * args.position_step, (uint2)item};
    float2 angle = 0;
    if (turns && is_valid)
        angle = (float2)(load(COS_TYPE, TENSOR(cosines), offsets_of(args.cos, entry).x),
                         load(SIN_TYPE, TENSOR(sines), offsets_of(args.sin, entry).x));

    if (place.head < args.src_heads) {
        const float2 pair = load_pair(SRC_TYPE, TENSOR(src), offsets_of(args.src, place));
        store_pair(DST_TYPE, TENSOR(dst), offsets_of(args.dst, place),
                   !turns     ? pair
                   : is_valid ? turned(pair, angle)
                              : 0);
        return;
    }
#if APPENDS
    if (first >= args.cache_positions)
        return;
    const bool is_key = place.head < args.src_heads + args.key_heads;
    place.head -= args.src_heads + (is_key ? 0 : args.key_heads);
    const Place in_cache = {place.batch, place.head, entry.token, place.elements};
    if (is_key) {
        const float2 pair = load_pair(KEYS_TYPE, TENSOR(keys), offsets_of(args.keys, place));
        store_pair(CACHE_TYPE, TENSOR(key_cache), offsets_of(args.key_cache, in_cache),
                   !turns     ? pair
                   : is_valid ? turned(pair, angle)
                              : 0);
    } else {
        store_pair(CACHE_TYPE, TENSOR(value_cache), offsets_of(args.value_cache, in_cache),
                   load_pair(VALUES_TYPE, TENSOR(values), offsets_of(args.values, place)));
    }
#endif
}
