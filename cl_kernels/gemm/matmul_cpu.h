// How CPU kernels read A: a stretch of one row at a time, into a private array of floats. After that, types, strides
// and im2col cost the inner loop nothing. With DOT_BYTES the array has unsigned bytes, which keep their zero point.
#pragma once

#include "gemm/matmul.h"

#if DOT_BYTES
typedef uchar Staged;
typedef unaligned_uchar StagedVector;

INLINE int staged_zero(const MatMulArgs* args) { return signed_zero_point(A, args) + 128; }

INLINE void stage_vector(SrcPtr a, const MatMulArgs* args, size_t at, Staged* staged) {
    *(StagedVector*)staged = read_uchar(a, at) ^ (uchar)(A_TYPE == s8 ? 128 : 0);
}
#else
typedef float Staged;
typedef unaligned_float StagedVector;

INLINE int staged_zero(const MatMulArgs* args) { return 0; }

INLINE void stage_vector(SrcPtr a, const MatMulArgs* args, size_t at, Staged* staged) {
    *(StagedVector*)staged = VECTOR_OF(convert_float)(load_centered(A, args, a, at));
}
#endif

/// Stages `length` evenly spaced elements, or else zeros, of which it may write up to VEC - 1 more.
INLINE void stage_run(SrcPtr a, const MatMulArgs* args, Element first, size_t length, Staged* staged) {
    const uint stride = args->a.k_stride;
    if (!first.in_bounds) {
        for (size_t i = 0; i < length; i += VEC)
            *(StagedVector*)(staged + i) = (Staged)staged_zero(args);
    } else if (stride == 1 && length >= VEC) {
        // The last vector may overlap the one before it.
        for (size_t i = 0; i < length - VEC; i += VEC)
            stage_vector(a, args, first.at + i, staged + i);
        stage_vector(a, args, first.at + length - VEC, staged + length - VEC);
#ifdef HAS_MASKS
    } else if (stride == 1 && A_TYPE == f32) {
        *(unaligned_float*)staged = load_masked(address_of(f32, a, first.at), length);
#endif
    } else {
        NO_UNROLL
        for (size_t i = 0; i < length; ++i)
            staged[i] = load_one_centered(A, args, a, first.at + i * stride) + staged_zero(args);
    }
}

/// Stages `count` elements of one of a window's rows, from its element `first` on, and if need be past its end. A run
/// is the channels of one pixel, or of all that abut.
INLINE void stage_window_row(SrcPtr a, const MatMulArgs* args, const Tile* tile, Pixel window, uint kernel_y,
                             uint first, uint count, Staged* staged) {
    const Im2colLayout* image = &args->image;
    const uint channels = image->channels.value, down = kernel_y * image->y.dilation;
    const bool pixels_abut = image->x.dilation == 1 && image->strides.x == channels * image->strides.channel;
    const bool exists = is_inside(image->y, window.y + down);
    uint channel = divmod(&first, image->channels), across = first * image->x.dilation;
    while (count > 0) {
        const uint x = window.x + across;
        const Element start = {tile->at.s0 + window.at + image_offset(image->strides, 0, channel, down, across),
                               exists & is_inside(image->x, x)};
        const uint pixels = start.in_bounds && pixels_abut ? image->x.input - x : 1;
        const uint length = exists ? min(pixels * channels - channel, count) : count;
        stage_run(a, args, start, length, staged);
        staged += length;
        count -= length;
        channel = 0;
        across += pixels * image->x.dilation;
    }
}

INLINE uint window_row_length(const Im2colLayout* image) { return image->x.kernel_size * image->channels.value; }

INLINE void stage_window(SrcPtr a, const MatMulArgs* args, const Tile* tile, uint row, uint k, uint count,
                         Staged* staged) {
    const Pixel window = window_of_row(&args->image, tile->batch, row);
    const uint whole = window_row_length(&args->image);
    for (uint kernel_y = k / whole, first = k % whole, length; count > 0; ++kernel_y, first = 0, count -= length) {
        length = min(whole - first, count);
        stage_window_row(a, args, tile, window, kernel_y, first, length, staged);
        staged += length;
    }
}

/// Fills `staged` with the `count` elements of a row from `k` on. It may write up to VEC - 1 more.
INLINE void stage_row(SrcPtr a, const MatMulArgs* args, const Tile* tile, uint row, uint k, uint count,
                      Staged* staged) {
    if (A_IS_IM2COL)
        stage_window(a, args, tile, row, k, count, staged);
    else
        stage_run(a, args, locate(A, args, tile, row, k), count, staged);
}
