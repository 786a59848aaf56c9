// The instructions that portable kernels use where they HAS_PTX, each named as in the PTX manual.
#pragma once

#include "common.h"

#if HAS_PTX

INLINE float ex2_approx_ftz(float x) {
    __asm__("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE float shfl_sync_bfly_b32(float value, uint lane_mask) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xFFFFFFFF;" : "+f"(value) : "r"(lane_mask));
    return value;
}

#ifdef HAS_SM_80
INLINE float max_nan(float a, float b) {
    __asm__("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

INLINE float min_nan(float a, float b) {
    __asm__("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif

INLINE void fence_acq_rel_gpu(void) { __asm__ volatile("fence.acq_rel.gpu;" ::: "memory"); }

INLINE uint4 ld_volatile_v4(volatile global uint* from) {
    uint x, y, z, w;
    __asm__ volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"(from));
    return (uint4)(x, y, z, w);
}

INLINE uint ld_acquire_gpu(volatile global uint* from) {
    uint value;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
    return value;
}

#endif
