// The epilogue of a work-item's OWN_VECTORS vectors of sums. They lie in rows that are ROW_STEP apart, each of which
// has OWN_COLUMNS of them. Define those first; and ADDS_C_FIRST, as 1 if `add_c` has been applied to the scaled sums
// already.
#pragma once

#include "gemm/matmul.h"

#define ROW_OF(i) (row + (i) / OWN_COLUMNS * ROW_STEP)
#define COLUMN_OF(i) columns[(i) % OWN_COLUMNS]

INLINE void store_vectors(const EpilogueArgs* args, EpilogueTensors* tensors, uint row, const uint* columns,
                          vec* values, const vec* gates, const vec* biases) {
    const scalar_t alpha = ADDS_C_FIRST && has_c(args) ? 1 : args->alpha;
    EACH (i, OWN_VECTORS) {
        values[i] = add_bias(alpha, values[i], biases[i % OWN_COLUMNS]);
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
        EACH (lane, VEC) { // Or each vector's arithmetic would sink into the branch of its store, and not overlap.
            fence_operand((scalar_t*)&values[i] + lane);
        }
    }
    EACH (i, OWN_VECTORS) {
        store_result(args, *tensors, ROW_OF(i), COLUMN_OF(i), values[i]);
    }
}
