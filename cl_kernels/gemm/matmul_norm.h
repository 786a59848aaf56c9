// A layer norm or RMS norm that gives A, in the product's launch. The first work-groups normalize, a row to each warp.
// The others, which multiply, fetch weights while they wait.
#pragma once

#include "counter.h"
#include "gemm/matmul.h"
#include "reduce/normalize_team.h"

#define NORM_ROWS (GROUP_SIZE / 32)

typedef struct {
    SrcPtr src, scale, bias;
    DstPtr dst;
} NormTensors;

INLINE uint norm_groups(const MatMulArgs* args) { return (args->epilogue.m + NORM_ROWS - 1) / NORM_ROWS; }

/// `src` and `dst` are dense, and `bias` may be null.
INLINE void normalize_rows(const MatMulArgs* args, NormTensors tensors, local float* temp_storage) {
    const uint warp = get_local_id(0) / 32, row = get_group_id(0) * NORM_ROWS + warp, length = args->k;
    const Team team = {.size = 32, .member = get_local_id(0) % 32, .leader = 32 * warp, .spacing = 1};
    const Line weights = {.length = length, .src_stride = 1};
    const Line line = {.dst_at = row * length,
                       .src_at = row * length,
                       .length = row < args->epilogue.m ? length : 0,
                       .dst_stride = 1,
                       .src_stride = 1};
    const NormalizeArgs norm = {.lines = {.length = length, .segment_length = length}, .epsilon = args->norm_epsilon};

    vec held[VECTORS_PER_ITEM], scale[VECTORS_PER_ITEM], bias[VECTORS_PER_ITEM];
    hold(tensors.src, team, line, held);
    EACH_HELD (i) {
        scale[i] = read_line(SCALE_TYPE, tensors.scale, weights, position_of(team, i));
        bias[i] = tensors.bias ? read_line(SCALE_TYPE, tensors.bias, weights, position_of(team, i)) : (vec)0;
    }
    const LineStats summary = summarize(&norm, team, line, temp_storage, held);
    EACH_HELD (i) {
        write_line(A_TYPE, tensors.dst, line, position_of(team, i),
                   normalized(&norm, held[i], summary) * scale[i] + bias[i]);
    }
}
