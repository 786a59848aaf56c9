// A layer norm or RMS norm of dense rows, a row to each TEAM of work-items, as a producer.
#include "args/matmul.h"
#include "gemm/matmul_producer.h"
#include "reduce/normalize_team.h"

typedef RowNormArgs ProducerArgs;

INLINE Line line_of_row(const RowNormArgs* args, uint row) {
    const Line line = {.dst_at = row * args->length,
                       .src_at = row * args->length,
                       .length = row < args->rows ? args->length : 0,
                       .dst_stride = 1,
                       .src_stride = 1};
    return line;
}

/// A fifth of the instructions of `summarize`, for a norm that every work-group repeats. False, for the whole group,
/// where the squares are out of range and so need its scaling.
INLINE bool divide_by_rms(const RowNormArgs* args, Line line, local float* temp_storage, vec* held) {
    vec squares = 0;
    EACH_HELD (i) {
        squares += within(line, position_of(team_of_neighbours(TEAM), i), held[i] * held[i], 0);
    }
    const float total = team_all_reduce(team_of_neighbours(TEAM), STATISTICS, temp_storage, sum_lanes(squares));
    const float mean = total / (float)args->length + args->epsilon;
    const bool is_in_range = mean > 0x1p-100f && mean < INFINITY;
    EACH_HELD (i) {
        held[i] *= is_in_range ? rsqrt(mean) : 1;
    }
    return is_in_range;
}

/// Leaves the work-item's share of the results in `held`.
INLINE void normalize_row(const RowNormArgs* args, ProducerTensors tensors, uint row, local float* temp_storage,
                          vec* held) {
    const NormalizeArgs norm = {.lines = {.length = args->length, .segment_length = args->length},
                                .epsilon = args->epsilon};
    vec scale[VECTORS_PER_ITEM], bias[VECTORS_PER_ITEM];
    hold(tensors.src, team_of_neighbours(TEAM), line_of_row(args, row), held);
    const Line weights = {.length = args->length, .src_stride = 1};
    EACH_HELD (i) {
        const uint position = position_of(team_of_neighbours(TEAM), i);
        scale[i] = read_line(SCALE_TYPE, tensors.weights, weights, position);
        bias[i] = HAS_NORM_BIAS ? read_line(SCALE_TYPE, tensors.bias, weights, position) : (vec)0;
    }
    barrier(CLK_LOCAL_MEM_FENCE); // Or the assembler leaves those loads until they are needed.
    if (!(REPEATS_NORM && KIND == rms_norm && divide_by_rms(args, line_of_row(args, row), temp_storage, held))) {
        const LineStats summary =
            summarize(&norm, team_of_neighbours(TEAM), line_of_row(args, row), temp_storage, held);
        EACH_HELD (i) {
            held[i] = normalized(&norm, held[i], summary);
        }
    }
    EACH_HELD (i) {
        held[i] = held[i] * scale[i] + bias[i];
    }
}

INLINE void produce(const RowNormArgs* args, ProducerTensors tensors, local float* temp_storage) {
    const uint row = get_global_id(0) / TEAM;
    vec held[VECTORS_PER_ITEM];
    normalize_row(args, tensors, row, temp_storage, held);
    EACH_HELD (i) {
        write_line(A_TYPE, tensors.dst, line_of_row(args, row), position_of(team_of_neighbours(TEAM), i), held[i]);
    }
}
