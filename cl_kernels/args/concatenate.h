#pragma once

#include "common.h"

BEGIN_SHARED

enum { CONCAT_MAX_INPUTS = 8, CONCAT_RANK = 3 };

/// One input and its place in dst. Axes are innermost first, and on a GPU the first counts vectors.
typedef struct {
    unsigned end_group, count;
    FastDivisor sizes[CONCAT_RANK - 1];
    unsigned src_strides[CONCAT_RANK], dst_strides[CONCAT_RANK];
    unsigned dst_at;
    QuantParams params;
} ConcatInput;

typedef struct {
    ConcatInput parts[CONCAT_MAX_INPUTS];
    QuantParams dst;
} ConcatenateArgs;

END_SHARED
