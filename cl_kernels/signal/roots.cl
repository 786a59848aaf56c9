#include "args/fft.h"
#include "quantize.h"

KERNEL void roots(OUTPUT(dst), SCALARS(RootsArgs args)) {
    const uint k = get_global_id(0);
    if (k >= args.count)
        return;
    const ulong distance = min(k, args.count - k);
    // Reduced as an integer, the angle loses nothing however long the table is.
    const int phase = args.is_chirp ? distance * distance % (2 * args.length) : 2 * k;
    const float angle = div_rn(phase > (int)args.length ? phase - 2 * (int)args.length : phase, args.length);
    ((global float2*)TENSOR(dst))[k] =
        args.is_chirp && distance >= args.length ? (float2)0 : (float2)(cospi(angle), args.sign * sinpi(angle));
}
