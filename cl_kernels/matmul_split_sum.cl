// Adds up the partial results of a product split along K, in a fixed order so that every run gives the same bits.
#include "matmul_epilogue.h"

KERNEL void matmul_split_sum(INPUT(partials), RESULT_PARAMETERS, const SplitSumArgs args) {
    uint index = get_global_id(0);
    if (index >= args.count)
        return;
    Totals sum = 0;
    UNROLL_BY(4)
    for (int split = 0; split < args.splits; ++split) {
        sum += to_totals(load_vec(QUANTIZED ? s32 : f32, TENSOR(partials), (split * args.count + index) * VEC));
    }

    const uint column = peel(&index, args.vectors) * VEC;
    const uint row = peel(&index, args.rows);
    const uint4 at = walk_to(&args.batch, index);
    const Results results = OPEN_RESULTS(index, at);
#if QUANTIZED
    store_result(&args.epilogue, results, row, column, sum + to_totals(load_bias(&args.epilogue, results, column)));
#else
    finish(&args.epilogue, results, row, column, sum);
#endif
}
