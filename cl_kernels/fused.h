// Expressions inside other kernels. The host may define PROLOGUE and EPILOGUE, each as the body of one.
#pragma once

#include "args/expression.h"
#include "vector.h"

/// Of both expressions, and one to spare, as an array cannot be empty.
typedef struct {
    SrcPtr all[OPERAND_COUNT + 1];
#ifdef GATE_OPERAND
    floats gate; ///< That operand of the epilogue has no memory. The kernel works it out, and puts each vector here.
#endif
} OperandTensors;
#define FUSED_TENSORS                                                                                                  \
    {                                                                                                                  \
        { OPERAND_TENSORS 0 }                                                                                          \
    }

#if defined(PROLOGUE) || defined(EPILOGUE)
#include "expression.h"

INLINE void locate_operands(const FusedArgs* args, const SrcPtr* tensors, int used, uint whole, uint at,
                            Operand* operands) {
    uint4 offsets = 0;
    UNROLL
    for (int axis = 0; axis < FUSED_RANK; ++axis)
        if (used > 0 && axis < args->rank) {
            const uint* strides = &args->strides[axis * FUSED_OPERANDS];
            uint coordinate = at;
            at = divmod(&coordinate, args->divisors[axis]);
            offsets += coordinate * (uint4)(strides[0], strides[1], strides[2], strides[3]);
        }
    const uint each[FUSED_OPERANDS] = {offsets.s0, offsets.s1, offsets.s2, offsets.s3};
    UNROLL
    for (int i = 0; i < used; ++i) {
        operands[i].tensor = tensors[i];
        operands[i].at = each[i];
        operands[i].lanes.stride = args->lanes[i].stride;
        operands[i].lanes.dense = args->lanes[i].dense && (CPU_VARIANT || each[i] % VEC == 0);
        operands[i].is_whole = whole >> i & 1;
    }
}
#endif

/// For the vector at offset `at` in the kernel's own tensor, of which `count` lanes exist.
#define FUSED(name) INLINE vec name(const FusedArgs* args, const OperandTensors* tensors, vec x, uint at, int count)
#define EVALUATE(NAME, BODY)                                                                                           \
    const uint* const constants = args->constants;                                                                     \
    Operand operands[NAME##_OPERANDS + 1];                                                                             \
    locate_operands(args, tensors->all + NAME##_FIRST, NAME##_OPERANDS, NAME##_WHOLE,                                  \
                    count > 0 ? args->origin + at : 0, operands);                                                      \
    BODY

#ifdef PROLOGUE
#define HAS_PROLOGUE 1
FUSED(fused_prologue){EVALUATE(PROLOGUE, PROLOGUE)}
#else
#define HAS_PROLOGUE 0
FUSED(fused_prologue) { return x; }
#endif

#ifdef GATE_OPERAND
#define load_floats(type, from, count)                                                                                 \
    ((from) == &operands[GATE_OPERAND] ? tensors->gate : load_floats(type, from, count))
#endif

#ifdef EPILOGUE
#define HAS_EPILOGUE 1
FUSED(fused_epilogue){EVALUATE(EPILOGUE, EPILOGUE)}
#else
#define HAS_EPILOGUE 0
FUSED(fused_epilogue) { return x; }
#endif
