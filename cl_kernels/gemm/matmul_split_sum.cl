// Adds up the partial results of a product split along K, in a fixed order so that every run gives the same bits.
#include "gemm/matmul_epilogue.h"

KERNEL void matmul_split_sum(INPUT(partials), EPILOGUE_PARAMETERS, SCALARS(SplitSumArgs args)) {
    uint index = get_global_id(0);
    if (index >= args.count)
        return;
    Totals sum = 0;
    UNROLL_BY(4)
    for (int split = 0; split < args.splits; ++split) {
        sum += to_totals(load_vec(QUANTIZED ? s32 : f32, TENSOR(partials), (split * args.count + index) * VEC));
    }

    const uint column = divmod(&index, args.vectors) * VEC;
    const uint row = divmod(&index, args.rows);
    const uint4 at = offsets_at(&args.batch, index);
    const EpilogueTensors tensors = EPILOGUE_TENSORS(index, at);
#if QUANTIZED
#ifdef HAS_INTEGER_C
    sum += to_totals(add_c(&args.epilogue, tensors, row, column, 0));
#endif
    sum += to_totals(load_bias(&args.epilogue, tensors, column));
    store_result(&args.epilogue, tensors, row, column, final_value(&args.epilogue, tensors, row, column, sum));
#else
    apply_epilogue(&args.epilogue, tensors, row, column, sum);
#endif
}
