#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    IterSpace space; ///< Over src, dst and centered.
    unsigned parts;  ///< The work-groups that look for the range first. With none, src is a run of whole vectors.
} DynamicQuantizeArgs;

END_SHARED
