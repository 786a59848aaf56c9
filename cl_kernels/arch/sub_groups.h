// Exchanges between the work-items that run in step, on a device that HAS_SUB_GROUPS: NVIDIA's warps, or Intel's
// sub-groups, which are the ones that OpenCL C 1.2 can reach. Both are runs of neighbouring work-items.
#pragma once

#include "arch/ptx_optional.h"

#if HAS_PTX

#define HAS_SUB_GROUPS 1
#define REQUIRE_SUB_GROUP_SIZE(size)

INLINE uint sub_group_width(void) { return 32; }
INLINE float shuffle_xor(float value, uint lane_mask) { return shfl_sync_bfly_b32(value, lane_mask); }

/// From a lane of this work-item's run of 16.
INLINE uint broadcast_of_16(uint value, uint lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 0x101F, 0xFFFFFFFF;" : "+r"(value) : "r"(lane));
    return value;
}

#elif defined(HAS_INTEL_SUB_GROUPS)

#define HAS_SUB_GROUPS 1
#define REQUIRE_SUB_GROUP_SIZE(size) __attribute__((intel_reqd_sub_group_size(size)))

INLINE uint sub_group_width(void) { return get_max_sub_group_size(); }
INLINE float shuffle_xor(float value, uint lane_mask) { return intel_sub_group_shuffle_xor(value, lane_mask); }
INLINE uint broadcast_of_16(uint value, uint lane) { return sub_group_broadcast(value, lane); }

#else

#define HAS_SUB_GROUPS 0

#endif
