// A layer norm or RMS norm of dense rows, a row to each TEAM of work-items, as a producer.
#include "args/matmul.h"
#include "gemm/matmul_producer.h"
#include "reduce/normalize_team.h"

typedef RowNormArgs ProducerArgs;

INLINE void produce(const RowNormArgs* args, ProducerTensors tensors, local float* temp_storage) {
    const uint row = get_global_id(0) / TEAM, length = args->length;
    const Team team = {
        .size = TEAM, .member = get_local_id(0) % TEAM, .leader = get_local_id(0) / TEAM * TEAM, .spacing = 1};
    const Line weights = {.length = length, .src_stride = 1};
    const Line line = {.dst_at = row * length,
                       .src_at = row * length,
                       .length = row < args->rows ? length : 0,
                       .dst_stride = 1,
                       .src_stride = 1};
    const NormalizeArgs norm = {.lines = {.length = length, .segment_length = length}, .epsilon = args->epsilon};

    vec held[VECTORS_PER_ITEM], scale[VECTORS_PER_ITEM], bias[VECTORS_PER_ITEM];
    hold(tensors.src, team, line, held);
    EACH_HELD (i) {
        scale[i] = read_line(SCALE_TYPE, tensors.weights, weights, position_of(team, i));
        bias[i] = tensors.bias ? read_line(SCALE_TYPE, tensors.bias, weights, position_of(team, i)) : (vec)0;
    }
    barrier(CLK_LOCAL_MEM_FENCE); // Or the assembler leaves those loads until they are needed.
    const LineStats summary = summarize(&norm, team, line, temp_storage, held);
    EACH_HELD (i) {
        write_line(A_TYPE, tensors.dst, line, position_of(team, i),
                   normalized(&norm, held[i], summary) * scale[i] + bias[i]);
    }
}
