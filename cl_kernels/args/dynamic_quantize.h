#pragma once

#include "common.h"

BEGIN_SHARED

typedef struct {
    IterSpace space; ///< Over src and dst.
    unsigned parts;  ///< The work-groups that look for the range.
} DynamicQuantizeArgs;

END_SHARED
