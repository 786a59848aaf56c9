// NVIDIA's asynchronous copies and tensor-core instructions, by name. ptx_twins.h says what each one does.
// The host defines MMA_K and MMA_TYPES as PTX spells them, such as 16 and f32.f16.f16.
#pragma once

#include "vector.h"

#define TEXT_NOW(words) #words
#define TEXT(words) TEXT_NOW(words)

#if QUANTIZED
#define SUM(value) "+r"(value)
#define MMA_ADDEND ".s32"
#else
#define SUM(value) "+f"(value)
#define MMA_ADDEND ".f32"
#endif

typedef struct {
    local uchar* bytes;
} Shared;

#define DECLARE_SHARED(name, size)                                                                                     \
    local uchar name##_bytes[size] __attribute__((aligned(1024)));                                                     \
    const Shared name = {name##_bytes}

INLINE uint address_in(Shared shared, uint offset) { return (uint)(size_t)shared.bytes + offset; }

INLINE Source pinned(Source pointer) {
    __asm__("" : "+l"(pointer));
    return pointer;
}

#define COPY(caches)                                                                                                   \
    __asm__ volatile("cp.async." caches ".shared.global [%0], [%1], 16, %2;" ::"r"(address_in(to, offset)), "l"(from), \
                     "r"(exists ? 16 : 0))

INLINE void start_copy(Shared to, uint offset, Source from, bool exists, bool comes_again) {
    if (comes_again)
        COPY("ca");
    else
        COPY("cg");
}

INLINE void start_copy_or_fill(Shared to, uint offset, Source from, bool exists, uchar fill) {
    __asm__ volatile("{ .reg .pred exists; setp.ne.u32 exists, %2, 0;"
                     "  @exists cp.async.cg.shared.global [%0], [%1], 16;"
                     "  @!exists st.shared.v4.u32 [%0], {%3, %3, %3, %3}; }" ::"r"(address_in(to, offset)),
                     "l"(from), "r"((uint)exists), "r"(fill * 0x01010101U));
}

INLINE void close_copies(void) { __asm__ volatile("cp.async.commit_group;"); }

#define await_copies(pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

INLINE void join_warp(void) { __asm__ volatile("bar.warp.sync 0xFFFFFFFF;" ::: "memory"); }

// Ampere and later: a warp multiplies fragments in its registers.

#define LOAD_MATRICES(form)                                                                                            \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"                        \
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)                                                              \
                     : "r"(address_in(from, offset)))

INLINE uint4 load_matrices(Shared from, uint offset, bool transposed) {
    uint x, y, z, w;
    if (transposed)
        LOAD_MATRICES(".trans");
    else
        LOAD_MATRICES("");
    return (uint4)(x, y, z, w);
}

INLINE void warp_multiply(Shared shared, lane* sums, uint4 a, uint2 b) {
    __asm__("mma.sync.aligned.m16n8k" TEXT(MMA_K) ".row.col." TEXT(MMA_TYPES) MMA_ADDEND
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : SUM(sums[0]), SUM(sums[1]), SUM(sums[2]), SUM(sums[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// Hopper: one work-item copies a whole block, and four warps multiply straight from local memory while they go on.
// The compiler's target has no such multiplies, so they pass it as comments; see helpers/runtime/program_cache.cpp.

#define SM_90A "//sm_90a "

INLINE void init_signal(Shared shared, uint signal) {
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address_in(shared, signal)));
}

INLINE void start_bulk_copy(Shared to, uint offset, Source from, uint size, uint signal) {
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                         address_in(to, offset)),
                     "l"(from), "r"(size), "r"(address_in(to, signal))
                     : "memory");
}

INLINE void await_signal(Shared shared, uint signal, uint parity) {
    __asm__ volatile("{ .reg .pred done;"
                     "  again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "  @!done bra again; }" ::"r"(address_in(shared, signal)),
                     "r"(parity)
                     : "memory");
}

#define SUMS_4(s) SUM((s)[0]), SUM((s)[1]), SUM((s)[2]), SUM((s)[3])
#define SUMS_32(s)                                                                                                     \
    SUMS_4(s), SUMS_4(s + 4), SUMS_4(s + 8), SUMS_4(s + 12), SUMS_4(s + 16), SUMS_4(s + 20), SUMS_4(s + 24),           \
        SUMS_4(s + 28)
#define TEN(tens)                                                                                                      \
    ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens "7,%" #tens         \
    "8,%" #tens "9"
#define FIRST_30 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" TEN(1) TEN(2)

#define SUMS_OF_64(s) SUMS_32(s)
#define SUMS_OF_128(s) SUMS_OF_64(s), SUMS_OF_64(s + 32)
#define SUMS_OF_256(s) SUMS_OF_128(s), SUMS_OF_128(s + 64)
#define OPERANDS_OF_64 "{" FIRST_30 ",%30,%31}, %32, %33"
#define OPERANDS_OF_128 "{" FIRST_30 TEN(3) TEN(4) TEN(5) ",%60,%61,%62,%63}, %64, %65"
#define OPERANDS_OF_256                                                                                                \
    "{" FIRST_30 TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10)                                              \
        TEN(11) ",%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129"

#if QUANTIZED
#define MODIFIERS ""
#elif MMA_K == 8
#define MODIFIERS ", 1, 1"
#else
#define MODIFIERS ", 1, 1, " TEXT(A_TRANSPOSED) ", " TEXT(B_TRANSPOSED)
#endif

#define WARPGROUP_MULTIPLY(adds)                                                                                       \
    __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned.m64n" TEXT(TILE_N) "k" TEXT(MMA_K) "." TEXT(                 \
                         MMA_TYPES) " " JOIN(OPERANDS_OF_, TILE_N) ", " adds MODIFIERS ";"                             \
                     : JOIN(SUMS_OF_, TILE_N)(sums)                                                                    \
                     : "l"(a), "l"(b))

INLINE void start_warpgroup_multiply(Shared shared, lane* sums, ulong a, ulong b, bool adds) {
    if (adds)
        WARPGROUP_MULTIPLY("1");
    else
        WARPGROUP_MULTIPLY("0");
}

INLINE void hand_over_memory(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void open_multiplies(void) { __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }

INLINE void close_multiplies(void) { __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

INLINE void await_multiplies(bool all) {
    if (all)
        __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
    else
        __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

INLINE void pin(lane* sum) { __asm__ volatile("" : SUM(*sum)); }

INLINE int sum_of_bytes(int type, uint bytes, int sum) {
    if (type == s8)
        __asm__("dp4a.s32.s32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(bytes));
    else
        __asm__("dp4a.u32.u32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(bytes));
    return sum;
}
