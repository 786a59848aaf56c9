// What every kernel uses. The host defines GROUP_SIZE, and as 0 or 1: CPU_VARIANT for a variant tuned for CPUs,
// CPU_DEVICE for a device that is one, and HAS_PTX.
#pragma once

#include "args/common.h"

// Kernels branch on their defines with plain conditions, and test lanes of any type for NaN by x != x.
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Wtautological-compare"

// Mesa's removal of dead stores overlooks that a memcpy reads. A field that is stored, copied with its struct, and
// stored again in one basic block loses its first value. Hence:
// - Clang, which makes a memcpy of each struct argument that it inlines, leaves the inlining to Mesa. Not being static,
//   a function precedes its callers there, without which llvmpipe misses that they have its barriers.
// - No loop that may unroll assigns a struct from a call, and no function changes a struct parameter, which Rusticl 22
//   would not copy. Pass a pointer instead.
// And llvmpipe 22 crashes where a long loop indexes an argument itself. What is INDEXED is read from a copy.
#ifdef NO_FORCED_INLINING
#define INLINE
#define INDEXED volatile
#else
#define INLINE static inline __attribute__((always_inline))
#define INDEXED
#endif

// A megakernel gives these two registers other values; see helpers/compile/ptx.hpp.
#if HAS_PTX
#define SPECIAL_REGISTER(name)                                                                                         \
    INLINE size_t name##_x(void) {                                                                                     \
        uint value;                                                                                                    \
        __asm__("mov.u32 %0, %%" #name ".x;" : "=r"(value));                                                           \
        return value;                                                                                                  \
    }
SPECIAL_REGISTER(ctaid)
SPECIAL_REGISTER(nctaid)
#define get_group_id(x) ctaid_x()
#define get_num_groups(x) nctaid_x()
#endif

/// In a megakernel, what comes before this overlaps the part before, so it reads only constants. A kernel need not call
/// it; if it does, every work-item must, once.
INLINE void griddepcontrol_wait(void) {
#if HAS_PTX
    __asm__ volatile("//griddepcontrol.wait" ::: "memory");
#endif
}

// PoCL before 6 counts a launch against one entry in its cache of loaded kernels, and aborts if another entry for that
// kernel and work-group size has appeared by the end. It makes one whenever the grid is wider than before, but does not
// count the groups along z. It also makes one for the required work-group size when it is asked for a binary.
#ifdef GROUPS_ALONG_Z
#define KERNEL kernel
#define get_group_id(x) get_group_id(2)
#define get_num_groups(x) get_num_groups(2)
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif

#if HAS_PTX || defined(GROUPS_ALONG_Z)
#define get_global_id(x) (get_group_id(x) * GROUP_SIZE + get_local_id(0))
#define get_global_size(x) (get_num_groups(x) * GROUP_SIZE)
#endif

#define PRAGMA(words) _Pragma(#words)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define NO_UNROLL UNROLL_BY(1)
// On a CPU, a kernel tuned for GPUs is there to be tested. Unrolled, it takes several times as long to build.
#if CPU_DEVICE && !CPU_VARIANT
#define UNROLL NO_UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

#define EACH(i, count)                                                                                                 \
    UNROLL                                                                                                             \
    for (int i = 0; i < (count); ++i)

#define CONCAT_NOW(a, b) a##b
#define CONCAT(a, b) CONCAT_NOW(a, b)

// A tensor parameter is a buffer and a byte offset. One that is absent has the highest offset, whatever its buffer.
// INPUT promises that no output has the same elements.
// embed.py puts OPEN_PARAMETERS at the start of each kernel's list.
#ifndef BUFFERS
#define OPEN_PARAMETERS
#define INPUT(name) global const uchar *restrict name##_buffer, ulong name##_offset
#define INPUT_IN_PLACE(name) global const uchar *name##_buffer, ulong name##_offset
#define OUTPUT(name) global uchar *name##_buffer, ulong name##_offset
#define TENSOR(name) (name##_buffer + name##_offset)
#define IS_PRESENT(name) (name##_offset != ULONG_MAX)
#define BUFFER_PARAMETERS
#else
// Or else the tensors share up to six BUFFERS, and the three lowest bits beside each offset tell which it has.
// These places are the fields of one struct, as each argument costs the host time.
#define OPEN_PARAMETERS                                                                                                \
    const struct {                                                                                                     \
        ulong
#define INPUT(name) name##_place
#define INPUT_IN_PLACE INPUT
#define OUTPUT INPUT
#define TENSOR(name) (CONCAT(BUFFER_OF_, BUFFERS)((uint)places.name##_place & 7) + (places.name##_place >> 3))
#define IS_PRESENT(name) (places.name##_place != ULONG_MAX)
#define BUFFER_PARAMETERS                                                                                              \
    after_the_last_comma;                                                                                              \
    }                                                                                                                  \
    places, CONCAT(BUFFERS_, BUFFERS)
#define BUFFERS_1 global uchar *buffer0,
#define BUFFERS_2 BUFFERS_1 global uchar *buffer1,
#define BUFFERS_3 BUFFERS_2 global uchar *buffer2,
#define BUFFERS_4 BUFFERS_3 global uchar *buffer3,
#define BUFFERS_5 BUFFERS_4 global uchar *buffer4,
#define BUFFERS_6 BUFFERS_5 global uchar *buffer5,
#define BUFFER_OF_1(index) buffer0
#define BUFFER_OF_2(index) either((index) == 1, buffer1, BUFFER_OF_1(index))
#define BUFFER_OF_3(index) either((index) == 2, buffer2, BUFFER_OF_2(index))
#define BUFFER_OF_4(index) either((index) == 3, buffer3, BUFFER_OF_3(index))
#define BUFFER_OF_5(index) either((index) == 4, buffer4, BUFFER_OF_4(index))
#define BUFFER_OF_6(index) either((index) == 5, buffer5, BUFFER_OF_5(index))

/// As one expression, the choices would become branches.
INLINE global uchar* either(bool is_first, global uchar* first, global uchar* second) {
    return is_first ? first : second;
}
#endif

// The operands of a program's expressions, if it has any. kernels/expression.cpp writes these.
#ifndef OPERAND_COUNT
#define OPERAND_COUNT 0
#define OPERAND_PARAMETERS
#define OPERAND_TENSORS
#endif

/// A kernel's last parameter: its struct of scalars.
#define SCALARS(declaration) OPERAND_PARAMETERS BUFFER_PARAMETERS const declaration

typedef global const uchar* SrcPtr;
typedef global uchar* DstPtr;

#define CACHE_LINE 64
// The bytes that a CPU streams while one line arrives from memory. Its own prefetcher stops at the end of each page.
#define PREFETCH_DISTANCE 2048

/// Only a hint, so any address will do. OpenCL's own `prefetch` does nothing on PoCL.
INLINE void prefetch_line(SrcPtr address) {
#if HAS_PTX
    __asm__ volatile("prefetch.global.L1 [%0];" ::"l"(address));
#elif defined(__x86_64__) || defined(__aarch64__)
    __builtin_prefetch((const void*)(size_t)address, 0, 2);
#endif
}

/// A 64-bit argument comes as two words, the low one first.
INLINE long read_i64(const uint words[2]) { return upsample((int)words[1], words[0]); }

/// PoCL makes `mul_hi` of four narrow products, where a CPU has one wide one.
INLINE uint high_word(uint a, uint b) { return CPU_DEVICE ? (uint)((ulong)a * b >> 32) : mul_hi(a, b); }

/// Takes the innermost coordinate off a flat index.
INLINE uint divmod(uint* index, FastDivisor size) {
    const uint quotient = (high_word(*index, size.magic) + *index) >> size.shift;
    const uint remainder = *index - quotient * size.value;
    *index = quotient;
    return remainder;
}

INLINE uint4 offsets_along(const OffsetCalculator* calculator, int axis, uint* index) {
    const uint* strides = &calculator->strides[axis * OFFSET_TENSORS];
    return divmod(index, calculator->sizes[axis]) * (uint4)(strides[0], strides[1], strides[2], strides[3]);
}

INLINE uint4 offsets_at(const OffsetCalculator* calculator, uint index) {
    uint4 offsets =
        (uint4)(calculator->origins[0], calculator->origins[1], calculator->origins[2], calculator->origins[3]);
    // Unrolled with no `break`, or the loop stays: AMD's compiler then moves the arguments to the stack, and NVIDIA's
    // gives the largest F32 tile too many registers for two on a compute unit. Most calls have one axis.
    if (calculator->rank > 0)
        offsets += offsets_along(calculator, 0, &index);
    if (!HAS_PTX || calculator->rank > 1) // PoCL takes longer to compile the branch.
        EACH (axis, OFFSET_RANK - 1) {
            if (axis + 1 < calculator->rank)
                offsets += offsets_along(calculator, axis + 1, &index);
        }
    return offsets;
}

/// One vector of an IterSpace: where it starts in each tensor, and how many elements its line has left.
typedef struct {
    uint4 at;
    int count;
} Chunk;

INLINE Chunk chunk_at(const IterSpace* space, uint index, int lanes) {
    const uint first = divmod(&index, space->chunks) * lanes;
    const LaneStride* steps = space->steps;
    const uint4 strides = (uint4)(steps[0].stride, steps[1].stride, steps[2].stride, steps[3].stride);
    const Chunk chunk = {offsets_at(&space->lines, index) + first * strides, space->length - first};
    return chunk;
}

/// Offsets are unsigned, so they may wrap on the way: one that names a real element comes out right.
INLINE uint image_offset(ImageStrides strides, uint image, uint channel, uint y, uint x) {
    return image * strides.image + channel * strides.channel + y * strides.y + x * strides.x;
}

INLINE int window_start(WindowAxis axis, uint output) { return output * axis.stride - axis.pad_before; }

INLINE bool is_inside(WindowAxis axis, uint position) { return position < (uint)axis.input; }
