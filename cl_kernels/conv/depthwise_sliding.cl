// A depthwise convolution of floats that slides a strip down a band of rows, with all its weights in registers. Each
// input row is loaded once, and added to every output row whose window it lies in, as in a transposed FIR filter.
#include "conv/depthwise.h"

// The output rows under way. A step adds STRIDE input rows to them, and finishes the oldest.
#define DEPTH ((KERNEL_HEIGHT + STRIDE - 1) / STRIDE)

// Inputs wait for their step as they are stored, since widening one would wait for its load.
#if A_BYTES == 4
typedef floats Stored;
#define WIDENED(stored) (stored)
#else
typedef SHORTS Stored;
#define WIDENED(stored) widened(A_TYPE, VECTOR_OF(as_ushort)(stored))
#endif

/// `columns` has a bit for each of the SPAN that is not padding.
INLINE void load_step(const DepthwiseArgs* args, SrcPtr src, Strip strip, uint step, uint columns,
                      Stored rows[STRIDE][SPAN]) {
    const long first_column = (long)window_start(args->x, strip.x) * args->src.x;
    EACH (row, STRIDE) {
        const uint y = window_start(args->y, step) + row;
        const SrcPtr line = src + A_BYTES * (image_offset(args->src, strip.image, strip.channel, y, 0) + first_column);
        const uint inside = is_inside(args->y, y) ? columns : 0;
        EACH (i, SPAN) {
            const SrcPtr at = line + (size_t)args->src.x * (A_BYTES * i);
            rows[row][i] = inside >> i & 1 ? *(global const Stored*)at : (Stored)0;
        }
    }
}

/// Each sum moves up a row as it takes its first product, which so costs no instruction.
INLINE void add_step(vec taps[KERNEL_HEIGHT][KERNEL_WIDTH], vec inputs[STRIDE][SPAN], vec sums[DEPTH + 1][STRIP]) {
    EACH (age, DEPTH) {
        EACH (i, STRIP)
            sums[age][i] = sums[age + 1][i];
        EACH (row, STRIDE) {
            const int ky = (DEPTH - 1 - age) * STRIDE + row;
            EACH (kx, ky < KERNEL_HEIGHT ? KERNEL_WIDTH : 0) {
                EACH (i, STRIP)
                    sums[age][i] += taps[ky][kx] * inputs[row][i * STRIDE + kx];
            }
        }
    }
}

KERNEL void depthwise_sliding(INPUT(src), INPUT(weights), INPUT(bias), INPUT(multipliers), INPUT_IN_PLACE(residual),
                              OUTPUT(dst), SCALARS(DepthwiseArgs args)) {
    if (get_global_id(0) >= args.count)
        return;
    const DepthwiseTensors tensors = {TENSOR(src),      TENSOR(weights), TENSOR(bias), TENSOR(multipliers),
                                      TENSOR(residual), TENSOR(dst),     FUSED_TENSORS};
    Strip strip = strip_at(&args, get_global_id(0));
    const uint first = strip.y * args.band_rows, end = min(first + args.band_rows, (uint)args.y.output) + DEPTH - 1;
    // Steps that would add only padding, and finish no row.
    const uint start = clamp((uint)max(args.y.pad_before, 0) / STRIDE, first, first + DEPTH - 1);

    vec taps[KERNEL_HEIGHT][KERNEL_WIDTH];
    EACH (ky, KERNEL_HEIGHT) {
        EACH (kx, KERNEL_WIDTH)
            taps[ky][kx] = load_vec(B_TYPE, tensors.weights, image_offset(args.weights, 0, strip.channel, ky, kx));
    }
    const vec bias = bias_of_strip(&args, tensors.bias, strip);
    vec sums[DEPTH + 1][STRIP];
    EACH (age, DEPTH + 1) {
        EACH (i, STRIP)
            sums[age][i] = bias;
    }

    uint columns = 0;
    EACH (i, SPAN)
        columns |= is_inside(args.x, window_start(args.x, strip.x) + i) << i;
    Stored next[STRIDE][SPAN];
    load_step(&args, tensors.src, strip, start, columns, next);
    NO_UNROLL
    for (uint step = start; step < end; ++step) {
        vec inputs[STRIDE][SPAN];
        EACH (row, STRIDE) {
            EACH (i, SPAN)
                inputs[row][i] = WIDENED(next[row][i]);
        }
        load_step(&args, tensors.src, strip, step + 1, step + 1 < end ? columns : 0, next);
        add_step(taps, inputs, sums);
        strip.y = step - (DEPTH - 1);
        if (step >= first + DEPTH - 1)
            store_strip(&args, &tensors, strip, args.x.output - strip.x, bias, sums[0]);
    }
}
