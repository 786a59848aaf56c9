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

/// VEC pairs, as two vectors of memory hold them.
typedef struct {
    vec x, y;
} Pairs;

INLINE Pairs load_pairs(int type, SrcPtr tensor, uint2 at) {
    const Pairs pairs = {load_vec(type, tensor, at.x), load_vec(type, tensor, at.y)};
    return pairs;
}

INLINE void store_pairs(int type, DstPtr tensor, uint2 at, Pairs pairs) {
    store_vec(type, tensor, at.x, pairs.x);
    store_vec(type, tensor, at.y, pairs.y);
}

typedef struct {
    bool turns, is_valid, interleaved;
    vec cos, sin;
} Turn;

INLINE Pairs turned(Pairs pairs, const Turn* by) {
    vec x = pairs.x, y = pairs.y;
#if VEC == 4
    x = by->interleaved ? (vec)(pairs.x.even, pairs.y.even) : x;
    y = by->interleaved ? (vec)(pairs.x.odd, pairs.y.odd) : y;
#endif
    const vec u = by->is_valid ? x * by->cos - y * by->sin : (vec)0,
              v = by->is_valid ? y * by->cos + x * by->sin : (vec)0;
#if VEC == 4
    x = by->interleaved ? (vec)(u.x, v.x, u.y, v.y) : u;
    y = by->interleaved ? (vec)(u.z, v.z, u.w, v.w) : v;
#else
    x = u, y = v;
#endif
    const Pairs result = {by->turns ? x : pairs.x, by->turns ? y : pairs.y};
    return result;
}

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
    const uint item = divmod(&index, args.items) * VEC;
    Place place;
    place.head = divmod(&index, args.heads);
    place.token = divmod(&index, args.tokens);
    place.batch = index;
    // Past the pairs, two neighbours are only copied. The last of an odd number stands for both.
    const bool turns = item < args.pairs;
    place.elements = turns && !args.interleaved ? (uint2)(item, item + args.pairs)
                                                : (uint2)(2 * item, min(2 * item + VEC, args.size - VEC));

    const ulong first = HAS_POSITIONS
                            ? load_index(POSITION_TYPE, TENSOR(positions),
                                         place.batch * args.position_batch + place.token * args.position_token)
                            : 0;
    const bool is_valid = first < args.valid_positions;
    const Place entry = {place.batch, 0, (uint)first + place.token * args.position_step, (uint2)item};
    Turn turn = {turns, is_valid, args.interleaved};
    if (turns && is_valid) {
        turn.cos = load_vec(COS_TYPE, TENSOR(cosines), offsets_of(args.cos, entry).x);
        turn.sin = load_vec(SIN_TYPE, TENSOR(sines), offsets_of(args.sin, entry).x);
    }

    if (place.head < args.src_heads) {
        store_pairs(DST_TYPE, TENSOR(dst), offsets_of(args.dst, place),
                    turned(load_pairs(SRC_TYPE, TENSOR(src), offsets_of(args.src, place)), &turn));
        return;
    }
#if APPENDS
    if (first >= args.cache_positions)
        return;
    const bool is_key = place.head < args.src_heads + args.key_heads;
    place.head -= args.src_heads + (is_key ? 0 : args.key_heads);
    const Place in_cache = {place.batch, place.head, entry.token, place.elements};
    if (is_key)
        store_pairs(CACHE_TYPE, TENSOR(key_cache), offsets_of(args.key_cache, in_cache),
                    turned(load_pairs(KEYS_TYPE, TENSOR(keys), offsets_of(args.keys, place)), &turn));
    else
        store_pairs(CACHE_TYPE, TENSOR(value_cache), offsets_of(args.value_cache, in_cache),
                    load_pairs(VALUES_TYPE, TENSOR(values), offsets_of(args.values, place)));
#endif
}
