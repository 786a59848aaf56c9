// How the work-groups of one launch pass on what they have written, on a device that `has_device_fence`. A counter is
// zero before the launch.
#pragma once

#include "arch/ptx_optional.h"

typedef volatile global uint* Counter;

/// Orders accesses as other work-groups see them, which OpenCL 1.2 cannot ask for.
INLINE void device_fence(void) {
#if HAS_PTX
    fence_acq_rel_gpu();
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

/// Counts the work-group, after all that it has written.
INLINE void arrive(Counter counter) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        device_fence();
        atomic_inc(counter);
    }
}

/// The same, and returns whether it is the last of `count`. That one sees what the others have written, and
/// leaves the counter at zero.
INLINE bool arrive_last(Counter counter, uint count, local uint* arrivals) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        device_fence();
        *arrivals = atomic_inc(counter) + 1;
        device_fence();
        if (*arrivals == count)
            *counter = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *arrivals == count;
}

/// Waits until `count` have arrived. They must come earlier in the grid, so that they are sure to have started.
INLINE void await_arrivals(Counter counter, uint count) {
#if HAS_PTX
    while (get_local_id(0) == 0 && ld_acquire_gpu(counter) < count)
        continue;
#else
    while (get_local_id(0) == 0 && atomic_or(counter, 0) < count)
        continue;
#endif
    barrier(CLK_GLOBAL_MEM_FENCE);
}
