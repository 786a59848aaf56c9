// The recurrent product of lstm_chained.cl, by plain multiply-adds. A team of work-items shares each cell.
#pragma once

#include "publish.h"
#include "rnn/lstm.h"

#define TEAM (GROUP_SIZE / CELLS)
#define WEIGHTS_PER_ITEM (PADDED_K / TEAM)
#define POLLS ((ROWS * PADDED_K + GROUP_SIZE - 1) / GROUP_SIZE)

typedef struct {
    float values[GATES][WEIGHTS_PER_ITEM];
} RecurrentWeights;

typedef struct {
    float h[POLLS * GROUP_SIZE];
    /// The spare member avoids bank conflicts.
    float partials[ROWS * CELLS * GATES][TEAM + 1];
} ProductMemory;

#define DECLARE_PRODUCT_MEMORY(name) local ProductMemory name[1]

/// The result that this work-item gets, if its row is one of the ROWS.
INLINE uint own_row(void) { return get_local_id(0) / CELLS; }
INLINE uint own_cell(void) { return get_local_id(0) % CELLS; }

INLINE void load_weights(const ChainArgs* args, SrcPtr recurrence, uint first_cell, RecurrentWeights* weights) {
    const uint cells = args->cell.cells, cell = first_cell + get_local_id(0) / TEAM;
    EACH (gate, GATES) {
        EACH (i, WEIGHTS_PER_ITEM) {
            const uint k = i * TEAM + get_local_id(0) % TEAM;
            const uint at = (gate * cells + cell) * args->recurrence_row_stride + k * args->recurrence_column_stride;
            weights->values[gate][i] = cell < cells && k < cells ? load(TYPE, recurrence, at) : 0;
        }
    }
}

/// Brings h to local memory, with zeros around it. All the loads of a try are in flight at once.
INLINE void await_rows(Words h, uint rows, uint cells, bool is_given, local float* to) {
    uint words[POLLS];
    bool is_pending;
    do {
        is_pending = false;
        EACH (i, POLLS) {
            const uint index = i * GROUP_SIZE + get_local_id(0);
            const uint row = index / PADDED_K, cell = index % PADDED_K;
            words[i] = row < rows && cell < cells ? peek(h + row * cells + cell) : 0;
        }
        EACH (i, POLLS) {
            is_pending |= words[i] == UNSET;
        }
    } while (is_pending && !is_given);
    EACH (i, POLLS) {
        to[i * GROUP_SIZE + get_local_id(0)] = as_float(words[i]);
    }
}

/// Adds the product with `rows` rows of h to each gate's sum, as soon as they are published. Those that are given need
/// not be.
INLINE void add_recurrence(const RecurrentWeights* weights, Words h, uint rows, uint cells, bool is_given,
                           local ProductMemory* memory, float* sums) {
    const uint item = get_local_id(0), member = item % TEAM;
    await_rows(h, rows, cells, is_given, memory->h);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH (row, ROWS) {
        EACH (gate, GATES) {
            float sum = 0;
            EACH (i, WEIGHTS_PER_ITEM) {
                sum += weights->values[gate][i] * memory->h[row * PADDED_K + i * TEAM + member];
            }
            memory->partials[(row * CELLS + item / TEAM) * GATES + gate][member] = sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < ROWS * CELLS * GATES) {
        float total = 0;
        EACH (i, TEAM) {
            total += memory->partials[item][i];
        }
        memory->partials[item][0] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH (gate, GATES) {
        sums[gate] += item < ROWS * CELLS ? memory->partials[item * GATES + gate][0] : 0;
    }
}
