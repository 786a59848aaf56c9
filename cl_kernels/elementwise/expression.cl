// dst = EXPRESSION(operands). Any of those may be dst itself.
#include "args/expression.h"
#include "elementwise.h"
#include "expression.h"

INLINE RESULT evaluate(const Operand* operands, const uint* constants, int count){EXPRESSION}

KERNEL void elementwise(OUTPUT(dst), SCALARS(ExpressionArgs args)) {
    const SrcPtr tensors[] = {OPERAND_TENSORS 0};
    const Chunk first = first_chunk(&args.space);
    const uint4 more = OPERAND_COUNT > 3 ? first_chunk(&args.more).at : (uint4)0;
    const uint starts[] = {first.at.s0, first.at.s1, first.at.s2, first.at.s3, more.s0, more.s1, more.s2, more.s3};
    const LaneStride steps[] = {args.space.steps[0], args.space.steps[1], args.space.steps[2], args.space.steps[3],
                                args.more.steps[0],  args.more.steps[1],  args.more.steps[2],  args.more.steps[3]};

    for (int done = 0; done < VECTORS_PER_ITEM * VEC && done < first.count; done += VEC) {
        Operand operands[OPERAND_COUNT + 1];
        UNROLL
        for (int i = 0; i < OPERAND_COUNT; ++i) {
            operands[i].tensor = tensors[i];
            operands[i].at = starts[i + 1] + done * steps[i + 1].stride;
            operands[i].lanes.stride = steps[i + 1].stride;
            operands[i].lanes.dense = steps[i + 1].dense;
            operands[i].is_whole = false;
        }
        STORE(DST_TYPE, TENSOR(dst), starts[0] + done * steps[0].stride, steps[0], first.count - done,
              evaluate(operands, args.constants, first.count - done));
    }
}
