// One pass of Stockham's FFT. A work-item takes a butterfly of RADIX numbers.
#include "args/fft.h"
#include "vector.h"

INLINE float2 times(float2 a, float2 b) { return a.x * b + a.y * (float2)(-b.y, b.x); }

INLINE float2 entry(SrcPtr table, uint index, float sign) {
    return ((global const float2*)table)[index] * (float2)(1, sign);
}

INLINE float2 number_at(const FftArgs* args, SrcPtr src, uint line, uint position) {
    const uint mirrored = args->hermitian_length - position;
    const bool is_mirrored = position < args->hermitian_length && mirrored < position;
    position = is_mirrored ? mirrored : position;
    if (position >= args->src.length)
        return 0;
    const uint at = line + position * args->src.stride;
    const float imaginary = args->src.is_complex ? load(SRC_TYPE, src, at + args->src.part_stride) : 0;
    return (float2)(load(SRC_TYPE, src, at), is_mirrored ? -imaginary : imaginary);
}

KERNEL void fft_pass(INPUT(src), INPUT(unity), INPUT(before), INPUT(after), OUTPUT(dst), SCALARS(FftArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.butterflies, get_global_id(0));
    const uint butterflies = args.length / RADIX;
    uint block = at.s2, blocks = butterflies;
    const uint frequency = divmod(&block, args.span);
    divmod(&blocks, args.span);

    float2 terms[RADIX], roots[RADIX];
    EACH (i, RADIX) {
        const uint position = at.s2 + i * butterflies;
        terms[i] = number_at(&args, TENSOR(src), at.s1, position);
        if (IS_PRESENT(before))
            terms[i] = times(terms[i], entry(TENSOR(before), position, 1));
        terms[i] = times(terms[i], entry(TENSOR(unity), i * frequency * blocks, args.sign));
        roots[i] = entry(TENSOR(unity), i * butterflies, args.sign);
    }
    EACH (k, RADIX) {
        const uint position = (block * RADIX + k) * args.span.value + frequency,
                   to = at.s0 + position * args.dst.stride;
        if (position >= args.dst.length)
            break;
        float2 sum = terms[0];
        EACH (i, RADIX - 1)
            sum += times(terms[i + 1], roots[(i + 1) * k % RADIX]);
        if (IS_PRESENT(after))
            sum = times(sum, entry(TENSOR(after), position, 1));
        store(DST_TYPE, TENSOR(dst), to, args.scale * sum.x);
        if (args.dst.is_complex)
            store(DST_TYPE, TENSOR(dst), to + args.dst.part_stride, args.scale * sum.y);
    }
}
