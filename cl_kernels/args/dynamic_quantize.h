#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    IterSpace space; ///< Over src, dst and centered.
    unsigned parts;  ///< The work-groups that look for the range first.
} DynamicQuantizeArgs;

END_SHARED
