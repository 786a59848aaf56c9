#pragma once

#include "common.h"

/// Philox4x32-10, by Salmon, Moraes, Dror and Shaw.
INLINE uint4 philox(ulong seed, ulong draw, uint place) {
    uint4 counter = (uint4)(place, 0, (uint)draw, (uint)(draw >> 32));
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
    EACH (round, 10) {
        counter = (uint4)(high_word(0xCD9E8D57U, counter.z) ^ counter.y ^ key.x, 0xCD9E8D57U * counter.z,
                          high_word(0xD2511F53U, counter.x) ^ counter.w ^ key.y, 0xD2511F53U * counter.x);
        key += (uint2)(0x9E3779B9U, 0xBB67AE85U);
    }
    return counter;
}
