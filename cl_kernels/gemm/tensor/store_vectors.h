// The epilogue of a work-item's OWN_VECTORS vectors of sums. They lie in rows that are ROW_STEP apart, each of which
// has OWN_COLUMNS of them, COLUMN_STEP apart. Define those first; and ADDS_C_FIRST, as 1 if `add_c` has been
// applied to the scaled sums already.
#pragma once

#include "gemm/matmul.h"

#define ROW_OF(i) (row + (i) / OWN_COLUMNS * ROW_STEP)
#define COLUMN_OF(i) (column + (i) % OWN_COLUMNS * COLUMN_STEP)

INLINE void store_vectors(const EpilogueArgs* args, EpilogueTensors* tensors, uint row, uint column, vec* values,
                          const vec* gates, const vec* biases) {
    EACH (i, OWN_VECTORS) {
        const vec bias = biases[i % OWN_COLUMNS];
        values[i] = ADDS_C_FIRST && has_c(args) ? values[i] + bias : add_bias(args, values[i], bias);
    }

    // All loads come before the first store, because c may be dst.
    if (!ADDS_C_FIRST && has_c(args))
        EACH (i, OWN_VECTORS) {
            values[i] = add_c(args, *tensors, ROW_OF(i), COLUMN_OF(i), values[i]);
        }
    EACH (i, OWN_VECTORS) {
#if HAS_GATE
        tensors->operands.gate = args->alpha * gates[i];
#endif
        values[i] =
            final_value(args, *tensors, ROW_OF(i), COLUMN_OF(i), with_late_bias(values[i], biases[i % OWN_COLUMNS]));
    }
    EACH (i, OWN_VECTORS) {
        store_result(args, *tensors, ROW_OF(i), COLUMN_OF(i), values[i]);
    }
}
