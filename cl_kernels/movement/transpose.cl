// Each work-item turns one block.
#include "movement/transpose.h"

KERNEL void transpose(INPUT(src), OUTPUT(dst), SCALARS(TransposeArgs args)) {
    const Block own = block_in(&args, get_group_id(0), get_local_id(0) % TILE * VEC, get_local_id(0) / TILE * VEC);
    if (own.rows > 0 && own.columns > 0)
        turn_block(&args, TENSOR(src), own.src_at, TENSOR(dst), own.dst_at, own.rows, own.columns);
}
