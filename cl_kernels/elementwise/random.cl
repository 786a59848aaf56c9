// A work-item makes four numbers. Normal ones come in pairs, by the Box-Muller transform.
#include "args/generate.h"
#include "philox.h"
#include "vector.h"

INLINE float2 normal_pair(float2 uniform) {
    return sqrt(-2 * log(1 - uniform.x)) * (float2)(cospi(2 * uniform.y), sinpi(2 * uniform.y));
}

KERNEL void random(INPUT(seed), OUTPUT(dst), SCALARS(RandomArgs args)) {
    global const ulong* const seed = (global const ulong*)TENSOR(seed);
    float4 x = convert_float4(philox(seed[0], seed[args.seed_stride], get_global_id(0)) >> 8) * 0x1p-24f;
    if (args.is_normal)
        x = (float4)(normal_pair(x.lo), normal_pair(x.hi));
    const float numbers[] = {x.x, x.y, x.z, x.w};
    EACH (i, 4) {
        const uint index = 4 * get_global_id(0) + i;
        if (index < args.count)
            store(DST_TYPE, TENSOR(dst), offsets_at(&args.elements, index).s0, args.offset + args.scale * numbers[i]);
    }
}
