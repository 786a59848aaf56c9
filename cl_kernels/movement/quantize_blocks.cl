// Rounds each block of a matrix to codes of BITS bits, which with HAS_ZERO_POINTS span its range.
#include "args/blockwise.h"
#include "vector.h"

#define PER_BYTE (8 / BITS)
#define TOP_CODE ((1 << BITS) - 1)

INLINE vec read_block(const QuantizeArgs* args, SrcPtr src, uint row, uint block, uint k) {
    k += block * BLOCK_SIZE;
    return load_strided(SRC_TYPE, src, row * args->src_row + k * args->step.stride, args->step, args->columns - k);
}

/// As the type of the scales holds it. A small one is rounded away from 0, or its block would be cut off.
INLINE float stored_scale(float scale) {
    if (SCALES_TYPE == f32)
        return scale;
    if (SCALES_TYPE == bf16)
        return as_float((uint)to_bf16(scale) << 16);
    ushort bits;
    vstore_half(fabs(scale) < 0x1p-14f ? copysign(ceil(fabs(scale) * 0x1p24f) * 0x1p-24f, scale) : scale, 0,
                (half*)&bits);
    return vload_half(0, (const half*)&bits);
}

INLINE uint code_of(float value) { return fmin(fmax(rint(value), 0), TOP_CODE); }

KERNEL void quantize_blocks(INPUT(src), OUTPUT(codes), OUTPUT(scales), OUTPUT(zero_points),
                            SCALARS(QuantizeArgs args)) {
    uint row = get_global_id(0);
    if (row >= args.count)
        return;
    const uint item = divmod(&row, args.items);
    uint zero_points = 0;
    NO_UNROLL
    for (uint block = item * PER_BYTE; block < min((item + 1) * PER_BYTE, args.blocks); ++block) {
        float least = 0, most = 0;
        bool is_finite = true;
        for (uint k = 0; k < BLOCK_SIZE; k += VEC) {
            const vec values = read_block(&args, TENSOR(src), row, block, k);
            const Lanes each = {values};
            is_finite &= all(isfinite(values));
            UNROLL
            for (int i = 0; i < VEC; ++i) {
                least = fmin(least, each.lanes[i]);
                most = fmax(most, each.lanes[i]);
            }
        }
        const float middle = 1 << (BITS - 1);
        const float scale = stored_scale(!is_finite        ? NAN
                                         : HAS_ZERO_POINTS ? most / TOP_CODE - least / TOP_CODE
                                                           : (most > -least ? most : least) / -middle);
        const float divisor = scale == 0 ? 1 : scale, zero = HAS_ZERO_POINTS ? code_of(-least / divisor) : middle;
        store(SCALES_TYPE, TENSOR(scales), row * args.scale_row + block * args.scale_block, scale);
        zero_points |= (uint)zero << block % PER_BYTE * BITS;

        for (uint k = 0; k < BLOCK_SIZE; k += VEC) {
            const Lanes each = {read_block(&args, TENSOR(src), row, block, k) / divisor + zero};
            UNROLL
            for (int i = 0; i < VEC; i += PER_BYTE)
                TENSOR(codes)
            [row * args.code_row + block * args.code_block + (k + i) / PER_BYTE * args.code_byte] =
                code_of(each.lanes[i]) | (BITS == 4 ? code_of(each.lanes[i | 1]) << 4 : 0);
        }
    }
    if (HAS_ZERO_POINTS)
        TENSOR(zero_points)[row * args.zero_row + item * args.zero_byte] = zero_points;
}
