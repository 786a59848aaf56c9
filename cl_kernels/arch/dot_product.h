// Four products of signed bytes, added to a sum that may wrap. The host may define DOT_PRODUCT, to name an instruction.
#pragma once

#include "common.h"

#define PTX_DP4A 1
#define KHR_DOT 2
#define ARM_DOT 3
#define AMD_SDOT4 4

#if DOT_PRODUCT == ARM_DOT
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#elif DOT_PRODUCT == KHR_DOT && !defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
// Every device with the extension has it, but Intel's runtime declares it only for OpenCL C 3.0.
int __attribute__((overloadable, const)) dot_4x8packed_ss_int(uint a, uint b);
#endif

INLINE int dot_bytes(uint a, uint b, int sum) {
#if DOT_PRODUCT == PTX_DP4A
    __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
#elif DOT_PRODUCT == KHR_DOT
    return (uint)sum + dot_4x8packed_ss_int(a, b);
#elif DOT_PRODUCT == ARM_DOT
    return (uint)sum + arm_dot(as_char4(a), as_char4(b));
#elif DOT_PRODUCT == AMD_SDOT4
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
    // Intel's compiler makes one instruction of this very form.
    const char4 x = as_char4(a), y = as_char4(b);
    return (uint)sum + x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3;
#endif
}
