// A work-item makes one element, or on a CPU all the channels of one place, from TAPS along each of AXES.
#include "movement/interpolate.h"

#define TAPS (MODE == INTERPOLATE_NEAREST ? 1 : 2 * MODE)
#define TAPS_ALONG(axis) ((axis) < AXES ? TAPS : 1)

/// -1 for a tap in a padding of zeros.
INLINE int padded(const GridSampleArgs* args, int index, int size, int period) {
    if (args->padding == PAD_REFLECTION) {
        index = (index + 8 * period) % period;
        return index < size ? index : period - index - !args->align_corners;
    }
    return args->padding == PAD_BORDER ? clamp(index, 0, size - 1) : index >= 0 && index < size ? index : -1;
}

KERNEL void grid_sample(INPUT(src), INPUT(grid), OUTPUT(dst), SCALARS(GridSampleArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const uint4 at = offsets_at(&args.elements, get_global_id(0));
    int indices[3][TAPS] = {0};
    float weights[3][TAPS] = {{1}, {1}, {1}};
    EACH (axis, AXES) {
        const int size = args.sizes[axis], period = max(2 * (size - args.align_corners), 1);
        const float place = load(GRID_TYPE, TENSOR(grid), at.s2 + axis * args.grid_stride) + 1;
        float x = args.align_corners ? place / 2 * (size - 1) : (place * size - 1) / 2;
        // The same taps, with small indices.
        if (args.padding == PAD_REFLECTION && fabs(x) > period)
            x = fmod(x, (float)period);
        x = x >= -period - 3 ? fmin(x, period + 3) : -period - 3;
        const int first = MODE == INTERPOLATE_NEAREST ? rint(x) : floor(x) - (MODE - 1);
        EACH (tap, TAPS) {
            indices[axis][tap] = padded(&args, first + tap, size, period);
            weights[axis][tap] = weight_at(MODE, x - (first + tap), -0.75f);
        }
    }
    EACH_CHANNEL (channel, args.channels) {
        vec sum = 0;
        EACH (z, TAPS_ALONG(2))
            EACH (y, TAPS_ALONG(1))
                EACH (x, TAPS)
                    if ((indices[0][x] | indices[1][y] | indices[2][z]) >= 0) {
                        const uint offset = indices[0][x] * args.strides[0] + indices[1][y] * args.strides[1] +
                                            indices[2][z] * args.strides[2];
                        sum += weights[0][x] * weights[1][y] * weights[2][z] *
                               load_channels(TENSOR(src), at.s1 + offset, &args.channels, channel);
                    }
        store_channels(TENSOR(dst), at.s0, &args.channels, channel, sum);
    }
}
