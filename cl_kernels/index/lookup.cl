// Elements of a table, or their offsets in it, by lists of coordinates. A negative coordinate counts from the end.
#include "args/index.h"
#include "vector.h"

INLINE long coordinate_at(const Coordinates* list, SrcPtr indices, uint at, int axis) {
    at += axis * list->coordinate_stride;
    // Rusticl 22 finds an int that was cast to long never below 0.
    const int narrow = INDEX_TYPE == s32 ? ((global const int*)indices)[at] : 0;
    return INDEX_TYPE == s32 ? upsample(narrow >> 31, (uint)narrow) : ((global const long*)indices)[at];
}

INLINE bool is_within(long coordinate, long size) { return coordinate >= -size && coordinate < size; }

INLINE uint offset_along(const Coordinates* list, SrcPtr indices, uint at, int axis, bool* is_good) {
    const long coordinate = coordinate_at(list, indices, at, axis);
    *is_good &= is_within(coordinate, list->sizes[axis]);
    return ((uint)coordinate + (coordinate < 0 ? list->sizes[axis] : 0)) * list->strides[axis];
}

/// -1 if a coordinate is out of range. Most lists have one.
INLINE int offset_of(const Coordinates* list, SrcPtr indices, uint at) {
    bool is_good = true;
    uint offset = list->depth > 0 ? offset_along(list, indices, at, 0, &is_good) : 0;
    if (list->depth > 1)
        EACH (axis, OFFSET_RANK - 1) {
            if (axis + 1 < list->depth)
                offset += offset_along(list, indices, at, axis + 1, &is_good);
        }
    return is_good ? offset : -1;
}

KERNEL void look_up(INPUT(src), INPUT(indices), OUTPUT(dst), SCALARS(LookupArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    const int offset = offset_of(&args.coordinates, TENSOR(indices), at.s2);
    store(DST_TYPE, TENSOR(dst), at.s0,
          offset < 0 ? (scalar_t)read_i64(args.fill) : load(SRC_TYPE, TENSOR(src), at.s1 + offset));
}

KERNEL void find_offsets(INPUT(indices), OUTPUT(dst), SCALARS(LookupArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    const int offset = offset_of(&args.coordinates, TENSOR(indices), at.s2);
    ((global int*)TENSOR(dst))[at.s0] = offset < 0 ? -1 : at.s1 + offset;
}

/// dst has each coordinate that is out of range, and 0 for the others.
KERNEL void find_faults(INPUT(indices), OUTPUT(dst), SCALARS(LookupArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    EACH (axis, OFFSET_RANK)
        if (axis < args.coordinates.depth) {
            const long coordinate = coordinate_at(&args.coordinates, TENSOR(indices), at.s2, axis);
            ((global long*)TENSOR(dst))[at.s0 + axis] =
                is_within(coordinate, args.coordinates.sizes[axis]) ? 0 : coordinate;
        }
}
