// The headers in this folder are read by both the host and the device, so a kernel's scalar arguments are declared
// once. Every field is 32 bits wide, which makes the two layouts agree. Offsets and strides count elements.
// An array has one dimension: Rusticl 22 mistakes the size of any other, and then refuses the argument.
#pragma once

#ifdef __cplusplus
#define BEGIN_SHARED namespace cleat::detail {
#define END_SHARED }
#else
#define BEGIN_SHARED
#define END_SHARED
#endif

BEGIN_SHARED

/// Divides numbers below 2^31 with a multiplication and a shift.
typedef struct {
    unsigned value, magic, shift;
} FastDivisor;

enum { OFFSET_RANK = 8, OFFSET_TENSORS = 4 };

/// Turns one flat index into an offset in each of several tensors. Axes are innermost first.
typedef struct {
    int rank;
    unsigned origins[OFFSET_TENSORS]; ///< Where index 0 is: not at the start, in a tensor that is read backwards.
    FastDivisor sizes[OFFSET_RANK];
    unsigned strides[OFFSET_RANK * OFFSET_TENSORS]; ///< For each axis, those of all tensors.
} OffsetCalculator;

/// How the lanes of a vector lie in a tensor. If `dense`, one vector access reaches them all.
typedef struct {
    unsigned stride;
    int dense;
} LaneStride;

/// Covers several tensors of one shape with `count` vectors: `chunks` to each line of `length` elements.
typedef struct {
    unsigned count;
    int length;
    FastDivisor chunks;
    LaneStride steps[OFFSET_TENSORS];
    OffsetCalculator lines;
} IterSpace;

typedef struct {
    float alpha, beta;
} ActivationArgs;

/// The integer q stands for scale (q - zero_point).
typedef struct {
    float scale, zero_point;
} QuantParams;

/// A sliding window along one axis.
typedef struct {
    int input, output, kernel_size, stride, dilation, pad_before, pad_after;
} WindowAxis;

typedef struct {
    unsigned image, channel, y, x;
} ImageStrides;

END_SHARED
