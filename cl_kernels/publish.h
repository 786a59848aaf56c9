// Floats that work-groups of one launch pass to each other. Each word is its own ready flag: all its bits are set
// beforehand, and it has been published once it is no longer UNSET. So no fence is needed.
#pragma once

#include "arch/ptx_optional.h"

#define UNSET 0xFFFFFFFFU

typedef volatile global uint* Words;

/// Only an atomic is sure to see another group's write. NVIDIA's volatile loads do too, and do not take turns.
INLINE uint peek(Words word) { return HAS_PTX ? *word : atomic_or(word, 0); }

/// Aligned to 16 bytes.
INLINE uint4 peek4(Words words) {
#if HAS_PTX
    return ld_volatile_v4(words);
#else
    return (uint4)(peek(words), peek(words + 1), peek(words + 2), peek(words + 3));
#endif
}

INLINE uint word_of(float value) { return as_uint(value) == UNSET ? as_uint(NAN) : as_uint(value); }

/// On NVIDIA's cards a volatile store would do, but is seen later.
INLINE void publish(Words word, float value) { atomic_xchg(word, word_of(value)); }

INLINE void publish_if_unset(Words word, float value) { atomic_cmpxchg(word, UNSET, word_of(value)); }
