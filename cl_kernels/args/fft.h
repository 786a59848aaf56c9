#pragma once

#include "common.h"

BEGIN_SHARED

/// Of a tensor of real or complex numbers.
typedef struct {
    unsigned length; ///< Numbers past it are read as 0, and not written.
    unsigned stride, part_stride;
    int is_complex;
} Signal;

typedef struct {
    unsigned count;
    OffsetCalculator butterflies; ///< Their lines in dst and src, and their places along the line.
    Signal src, dst;
    unsigned length;
    FastDivisor span;          ///< The length of the transforms that earlier passes have made.
    unsigned hermitian_length; ///< If not 0, src has the first half of a real signal's spectrum of this length.
    float sign, scale;
} FftArgs;

/// Entry k is exp(sign i pi p / length), where p is 2 k, or for a chirp the square of k's distance from either end.
typedef struct {
    unsigned count, length;
    int is_chirp;
    float sign;
} RootsArgs;

END_SHARED
