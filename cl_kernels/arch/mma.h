// The primitives of tensor cores, or their emulation.
#pragma once

#include "vector.h"

/// Matrices of bytes, `size.x` across and `size.y` down, to be copied in boxes of 128 across and `rows` down. One may
/// start at any multiple of MAP_ALIGNMENT bytes from `matrix` on.
typedef struct {
    DstPtr address; ///< Of the 128 bytes that hold the map.
    SrcPtr matrix;
    uint2 size;
    ulong pitch;
    uint rows;
} TensorMap;

#define MAP_ALIGNMENT 16

#if EMULATE_PTX
#include "arch/ptx_emulation.h"
#else
#include "arch/ptx.h"
#endif
