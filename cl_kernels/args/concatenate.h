#pragma once

#include "common.h"

BEGIN_SHARED

enum { JOINED_PARTS = 8, PART_RANK = 3 };

/// One input and its place in dst. Axes are innermost first, and the first counts vectors.
typedef struct {
    unsigned end_group, count;
    Divisor sizes[PART_RANK - 1];
    unsigned src_strides[PART_RANK], dst_strides[PART_RANK];
    unsigned dst_at;
    Affine affine;
} JoinedPart;

typedef struct {
    JoinedPart parts[JOINED_PARTS];
    Affine dst;
} ConcatenateArgs;

END_SHARED
