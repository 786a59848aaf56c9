// For CPUs, where to add up the lanes of one vector takes as long as of several.
#pragma once

#include "vector.h"

/// Lane i is the sum of the lanes of `vectors[i stride]`.
INLINE vec lane_sums(const vec* vectors, int stride) {
    vec sums[VEC];
    EACH (i, VEC)
        sums[i] = vectors[i * stride];
    UNROLL
    for (int count = VEC / 2; count > 0; count /= 2)
        EACH (i, VEC / 2)
            if (i < count)
                sums[i] = (vec)(sums[2 * i].even + sums[2 * i].odd, sums[2 * i + 1].even + sums[2 * i + 1].odd);
    return sums[0];
}
