// The epilogue of a work-item's OWN_VECTORS vectors of sums, which lie ROW_STEP rows apart. Define both first.
#pragma once

#include "gemm/matmul.h"

INLINE void store_vectors(const EpilogueArgs* args, EpilogueTensors* tensors, uint row, uint column, vec* values,
                          const vec* gates, vec bias) {
    EACH (i, OWN_VECTORS) {
        values[i] = add_bias(args, values[i], bias);
    }

    // All loads come before the first store, because c may be dst.
    if (has_c(args))
        EACH (i, OWN_VECTORS) {
            values[i] = add_c(args, *tensors, row + i * ROW_STEP, column, values[i]);
        }
    EACH (i, OWN_VECTORS) {
#if HAS_GATE
        tensors->operands.gate = args->alpha * gates[i];
#endif
        values[i] = final_value(args, *tensors, row + i * ROW_STEP, column, with_late_bias(values[i], bias));
    }
    EACH (i, OWN_VECTORS) {
        store_result(args, *tensors, row + i * ROW_STEP, column, values[i]);
    }
}
