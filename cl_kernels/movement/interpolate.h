#pragma once

#include "args/interpolate.h"
#include "quantize.h"

/// Of a tap at this distance: a triangle, or Keys's cubic with the slope `a` at 1.
INLINE float weight_at(int mode, float distance, float a) {
    const float x = fabs(distance);
    if (mode != INTERPOLATE_CUBIC)
        return mode == INTERPOLATE_NEAREST ? 1 : fmax(1 - x, 0);
    return x < 1 ? (x - 1) * (((a + 2) * x - 1) * x - 1) : x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

#define EACH_CHANNEL(channel, channels)                                                                                \
    for (int channel = 0; channel < (CPU_VARIANT ? (channels).count : 1); channel += VEC)

INLINE vec load_channels(SrcPtr src, uint at, const Channels* all, int first) {
    return CPU_VARIANT ? load_strided(SRC_TYPE, src, at + first * all->src.stride, all->src, all->count - first)
                       : load(SRC_TYPE, src, at);
}

INLINE void store_channels(DstPtr dst, uint at, const Channels* all, int first, vec values) {
    if (CPU_VARIANT)
        store_strided(DST_TYPE, dst, at + first * all->dst.stride, all->dst, all->count - first, values);
    else
        store_vec(DST_TYPE, dst, at, values);
}
