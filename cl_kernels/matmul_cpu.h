// How CPU kernels read A: a stretch of one row at a time, into a private array of floats. After that, types, strides
// and im2col cost the inner loop nothing.
#pragma once

#include "matmul.h"

/// How many elements from `k` on are evenly spaced, and either all exist or all do not.
INLINE uint run_length(const MatMulArgs* args, uint row, uint k, bool exists) {
    if (!A_IS_IMAGE)
        return UINT_MAX;
    const ImageOperand* image = &args->image;
    const uint x = window_of_row(image, row).x + step_of_k(image, k).x;
    const uint channel = peel(&k, image->channels);
    const uint kernel_x = peel(&k, image->kernel_width);
    const bool pixels_abut = image->x.dilation * image->strides.x == image->channels.value * image->strides.channel;
    const uint pixels =
        exists && pixels_abut && image->x.dilation == 1 ? min(image->x.kernel_size - kernel_x, image->x.input - x) : 1;
    return pixels * image->channels.value - channel;
}

/// Fills `staged` with the `count` elements of a row from `k` on. It may write up to VEC - 1 more.
INLINE void stage_row(Source a, const MatMulArgs* args, const Tile* tile, uint row, uint k, uint count, float* staged) {
    const uint stride = args->a.k_stride;
    for (const uint end = k + count; k < end;) {
        const Element first = locate(A, args, tile, row, k);
        const size_t length = min(run_length(args, row, k, first.exists), end - k);
        size_t i = 0;
        if (!first.exists)
            for (; i < length; i += VEC)
                WIDE(vstore)((floats)0, 0, staged + i);
        if (stride == 1)
            for (; i + VEC <= length; i += VEC)
                WIDE(vstore)(WIDE(convert_float)(load_centered(A, args, a, first.at + i)), 0, staged + i);
        ROLLED
        for (; i < length; ++i)
            staged[i] = load_one_centered(A, args, a, first.at + i * stride);
        staged += length;
        k += length;
    }
}
