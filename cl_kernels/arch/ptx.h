// NVIDIA's asynchronous copies and tensor-core instructions, each named as in the PTX manual.
// ptx_emulation.h says what they do.
// The host defines MMA_K and MMA_TYPES as PTX spells them, such as 16 and f32.f16.f16.
#pragma once

#include "vector.h"

#define STRINGIFY_NOW(words) #words
#define STRINGIFY(words) STRINGIFY_NOW(words)

#if QUANTIZED
#define ACC(value) "+r"(value)
#define MMA_C_TYPE ".s32"
#else
#define ACC(value) "+f"(value)
#define MMA_C_TYPE ".f32"
#endif

typedef struct {
    local uchar* bytes;
} SharedMemory;

#define DECLARE_SHARED(name, size)                                                                                     \
    local uchar name##_bytes[size] __attribute__((aligned(1024)));                                                     \
    const SharedMemory name = {name##_bytes}

INLINE uint smem_address(SharedMemory shared, uint offset) { return (uint)(size_t)shared.bytes + offset; }

INLINE SrcPtr opaque_pointer(SrcPtr pointer) {
    // The assembler does not see through this permutation, which changes nothing.
    __asm__("{ .reg .b32 low, high; mov.b64 {low, high}, %0; prmt.b32 low, low, high, 0x3210;"
            "  mov.b64 %0, {low, high}; }"
            : "+l"(pointer));
    return pointer;
}

INLINE void cp_async(SharedMemory to, uint offset, SrcPtr from, bool in_bounds, bool cache_l1) {
    __asm__ volatile("{ .reg .pred caches; setp.ne.u32 caches, %3, 0;"
                     "  @caches cp.async.ca.shared.global [%0], [%1], 16, %2;"
                     "  @!caches cp.async.cg.shared.global [%0], [%1], 16, %2; }" ::"r"(smem_address(to, offset)),
                     "l"(from), "r"(in_bounds ? 16 : 0), "r"((uint)cache_l1));
}

INLINE void cp_async_or_fill(SharedMemory to, uint offset, SrcPtr from, bool in_bounds, uchar fill) {
    __asm__ volatile("{ .reg .pred exists; setp.ne.u32 exists, %2, 0;"
                     "  @exists cp.async.cg.shared.global [%0], [%1], 16;"
                     "  @!exists st.shared.v4.u32 [%0], {%3, %3, %3, %3}; }" ::"r"(smem_address(to, offset)),
                     "l"(from), "r"((uint)in_bounds), "r"(fill * 0x01010101U));
}

INLINE void cp_async_commit_group(void) { __asm__ volatile("cp.async.commit_group;"); }

#define cp_async_wait_group(pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

INLINE void bar_warp_sync(void) { __asm__ volatile("bar.warp.sync 0xFFFFFFFF;" ::: "memory"); }

INLINE float shfl_sync_bfly(SharedMemory shared, float value, uint lane_mask) {
    return shfl_sync_bfly_b32(value, lane_mask);
}

INLINE uint shfl_sync_idx(SharedMemory shared, uint value, uint lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xFFFFFFFF;" : "+r"(value) : "r"(lane));
    return value;
}

INLINE uint prmt(uint low, uint high, uint selectors) {
    __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selectors));
    return low;
}

INLINE uint mov_twice(uint pair, int which) {
    if (which == 0)
        __asm__("{ .reg .b16 low, high; mov.b32 {low, high}, %0; mov.b32 %0, {low, low}; }" : "+r"(pair));
    else
        __asm__("{ .reg .b16 low, high; mov.b32 {low, high}, %0; mov.b32 %0, {high, high}; }" : "+r"(pair));
    return pair;
}

INLINE uint cvt_pack(float first, float second) {
    uint pair;
    if (A_TYPE == f16)
        __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
    else
        __asm__("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
    return pair;
}

INLINE uint fma_rn_x2(uint a, uint b, uint c) {
    if (A_TYPE == f16)
        __asm__("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    else
        __asm__("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

INLINE uint lop3_and_or(uint bits, uint mask, uint others) {
    __asm__("lop3.b32 %0, %0, %1, %2, 0xEA;" : "+r"(bits) : "r"(mask), "r"(others));
    return bits;
}

INLINE uint4 ld_nc_no_allocate(SrcPtr from, bool in_bounds) {
    uint x = 0, y = 0, z = 0, w = 0;
    __asm__ volatile("{ .reg .pred exists; setp.ne.u32 exists, %5, 0;"
                     "  @exists ld.global.nc.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4]; }"
                     : "+r"(x), "+r"(y), "+r"(z), "+r"(w)
                     : "l"(from), "r"((uint)in_bounds));
    return (uint4)(x, y, z, w);
}

INLINE void st_no_allocate(DstPtr to, uint4 value) {
    __asm__ volatile("st.global.L1::no_allocate.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.x), "r"(value.y),
                     "r"(value.z), "r"(value.w));
}

// Ampere and later: a warp multiplies fragments in its registers.

INLINE uint4 ld_evict_first(SrcPtr from) {
    uint x, y, z, w;
    __asm__ volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
                     "  ld.global.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], policy; }"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"(from));
    return (uint4)(x, y, z, w);
}

#define LDMATRIX(form)                                                                                                 \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"                        \
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)                                                              \
                     : "r"(smem_address(from, offset)))

INLINE uint4 ldmatrix_x4(SharedMemory from, uint offset, bool transposed) {
    uint x, y, z, w;
    if (transposed)
        LDMATRIX(".trans");
    else
        LDMATRIX("");
    return (uint4)(x, y, z, w);
}

INLINE void mma_sync(SharedMemory shared, scalar_t* acc, uint4 a, uint2 b) {
    __asm__("mma.sync.aligned.m16n8k" STRINGIFY(MMA_K) ".row.col." STRINGIFY(MMA_TYPES) MMA_C_TYPE
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : ACC(acc[0]), ACC(acc[1]), ACC(acc[2]), ACC(acc[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// Hopper: one work-item copies a whole block, and four warps multiply straight from local memory while they go on.
// The compiler's target has no such multiplies, so they pass it as comments; see helpers/compile/compiler.cpp.

#define SM_90A "//sm_90a "

/// The assembler issues a copy at once only where it sees that this has left one work-item. Elsewhere it loops over the
/// lanes, which takes longer than a small tile's step.
INLINE bool elect_sync(void) {
    uint is_elected;
    __asm__ volatile("{ .reg .pred elected; elect.sync _|elected, 0xFFFFFFFF; selp.u32 %0, 1, 0, elected; }"
                     : "=r"(is_elected));
    return is_elected;
}

INLINE void mbarrier_init(SharedMemory shared, uint mbarrier, uint arrivals) {
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(smem_address(shared, mbarrier)), "r"(arrivals));
}

INLINE void mbarrier_arrive(SharedMemory shared, uint mbarrier, bool arrives) {
    __asm__ volatile("{ .reg .pred arrives; setp.ne.u32 arrives, %1, 0;"
                     "  @arrives mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(smem_address(shared, mbarrier)),
                     "r"((uint)arrives)
                     : "memory");
}

INLINE void cp_async_mbarrier_arrive_noinc(SharedMemory shared, uint mbarrier) {
    __asm__ volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(smem_address(shared, mbarrier))
                     : "memory");
}

INLINE void cp_async_bulk(SharedMemory to, uint offset, SrcPtr from, uint size, uint mbarrier) {
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                         smem_address(to, offset)),
                     "l"(from), "r"(size), "r"(smem_address(to, mbarrier))
                     : "memory");
}

#define REPLACE(field, operands) "tensormap.replace.tile." field ".shared::cta.b1024." operands ";"

INLINE void write_tensor_map(SharedMemory shared, uint at, const TensorMap* map) {
    const uint lane = get_local_id(0) % 32, draft = smem_address(shared, at);
    ((local uint*)(shared.bytes + at))[lane] = 0;
    bar_warp_sync();
    // clang-format off
    if (lane == 0)
        __asm__ volatile(SM_90A REPLACE("global_address", "b64 [%0], %1") REPLACE("rank", "b32 [%0], 2")
                         REPLACE("global_dim", "b32 [%0], 0, %2") REPLACE("global_dim", "b32 [%0], 1, %3")
                         REPLACE("global_dim", "b32 [%0], 2, 0x7FFFFFFF") REPLACE("global_stride", "b64 [%0], 0, %4")
                         REPLACE("global_stride", "b64 [%0], 1, " STRINGIFY(MAP_ALIGNMENT))
                         REPLACE("box_dim", "b32 [%0], 0, 128") REPLACE("box_dim", "b32 [%0], 1, %5")
                         REPLACE("box_dim", "b32 [%0], 2, 1") REPLACE("element_stride", "b32 [%0], 0, 1")
                         REPLACE("element_stride", "b32 [%0], 1, 1") REPLACE("element_stride", "b32 [%0], 2, 1")
                         REPLACE("elemtype", "b32 [%0], 0") REPLACE("interleave_layout", "b32 [%0], 0")
                         REPLACE("swizzle_mode", "b32 [%0], 3") REPLACE("fill_mode", "b32 [%0], 0")
                         ::"r"(draft), "l"(map->matrix), "r"(map->size.x), "r"(map->size.y), "l"(map->pitch),
                         "r"(map->rows) : "memory");
    // clang-format on
    bar_warp_sync();
    __asm__ volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
                     " [%0], [%1], 128; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(map->address),
                     "r"(draft)
                     : "memory");
}

INLINE void cp_async_bulk_tensor(SharedMemory to, uint offset, const TensorMap* map, uint3 from, uint mbarrier) {
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%5], %6;"
                     "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(smem_address(to, offset)),
                     "l"(map->address), "r"(from.x), "r"(from.y), "r"(from.z), "r"(smem_address(to, mbarrier)),
                     "r"(map->rows * 128)
                     : "memory");
}

INLINE void mbarrier_wait(SharedMemory shared, uint mbarrier, uint parity) {
    __asm__ volatile("{ .reg .pred done;"
                     "  again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "  @!done bra again; }" ::"r"(smem_address(shared, mbarrier)),
                     "r"(parity)
                     : "memory");
}

// These are hints, or serve only warps that run side by side, so they have no emulation.

#define setmaxnreg(way, count) __asm__ volatile(SM_90A "setmaxnreg." #way ".sync.aligned.u32 %0;" ::"n"(count))

INLINE void cp_async_bulk_prefetch(SrcPtr from, uint size, bool prefetches) {
    __asm__ volatile("{ .reg .pred prefetches; setp.ne.u32 prefetches, %2, 0;"
                     "  @prefetches cp.async.bulk.prefetch.L2.global [%0], %1; }" ::"l"(from),
                     "r"(size), "r"((uint)prefetches));
}

INLINE void prefetch_l2(SrcPtr from, bool prefetches) {
    __asm__ volatile(
        "{ .reg .pred prefetches; setp.ne.u32 prefetches, %1, 0; @prefetches prefetch.global.L2 [%0]; }" ::"l"(from),
        "r"((uint)prefetches));
}

INLINE void bar_sync(uint name, uint threads) {
    __asm__ volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

INLINE void bar_arrive(uint name, uint threads) {
    __asm__ volatile("bar.arrive %0, %1;" ::"r"(name), "r"(threads) : "memory");
}

#define ACCS_4(s) ACC((s)[0]), ACC((s)[1]), ACC((s)[2]), ACC((s)[3])
#define TEN(tens)                                                                                                      \
    ",%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens "7,%" #tens         \
    "8,%" #tens "9"
#define FIRST_30 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" TEN(1) TEN(2)

#define ACCS_OF_32(s) ACCS_4(s), ACCS_4(s + 4), ACCS_4(s + 8), ACCS_4(s + 12)
#define ACCS_OF_64(s) ACCS_OF_32(s), ACCS_OF_32(s + 16)
#define ACCS_OF_128(s) ACCS_OF_64(s), ACCS_OF_64(s + 32)
#define ACCS_OF_96(s) ACCS_OF_64(s), ACCS_OF_32(s + 32)
#define ACCS_OF_160(s) ACCS_OF_128(s), ACCS_OF_32(s + 64)
#define ACCS_OF_192(s) ACCS_OF_128(s), ACCS_OF_64(s + 64)
#define ACCS_OF_224(s) ACCS_OF_128(s), ACCS_OF_96(s + 64)
#define ACCS_OF_256(s) ACCS_OF_128(s), ACCS_OF_128(s + 64)
#define LIST_OF_32 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}"
#define LIST_OF_64 "{" FIRST_30 ",%30,%31}"
#define LIST_OF_128 "{" FIRST_30 TEN(3) TEN(4) TEN(5) ",%60,%61,%62,%63}"
#define LIST_OF_96 "{" FIRST_30 TEN(3) ",%40,%41,%42,%43,%44,%45,%46,%47}"
#define LIST_OF_160 "{" FIRST_30 TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) "}"
#define LIST_OF_192 "{" FIRST_30 TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) ",%90,%91,%92,%93,%94,%95}"
#define LIST_OF_224 "{" FIRST_30 TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) ",%110,%111}"
#define LIST_OF_256                                                                                                    \
    "{" FIRST_30 TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10)                                              \
        TEN(11) ",%120,%121,%122,%123,%124,%125,%126,%127}"
#define OPERANDS_OF_32 LIST_OF_32 ", %16, %17"
#define OPERANDS_OF_64 LIST_OF_64 ", %32, %33"
#define OPERANDS_OF_128 LIST_OF_128 ", %64, %65"
#define OPERANDS_OF_96 LIST_OF_96 ", %48, %49"
#define OPERANDS_OF_160 LIST_OF_160 ", %80, %81"
#define OPERANDS_OF_192 LIST_OF_192 ", %96, %97"
#define OPERANDS_OF_224 LIST_OF_224 ", %112, %113"
#define OPERANDS_OF_256 LIST_OF_256 ", %128, %129"

#if QUANTIZED
#define MODIFIERS ""
#elif MMA_K == 8
#define MODIFIERS ", 1, 1"
#else
#define MODIFIERS ", 1, 1, " STRINGIFY(A_TRANSPOSED) ", " STRINGIFY(B_TRANSPOSED)
#endif

#if USE_WGMMA
#define WGMMA_MMA_ASYNC(accumulate)                                                                                    \
    __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned.m64n" STRINGIFY(TILE_N) "k" STRINGIFY(MMA_K) "." STRINGIFY(  \
                         MMA_TYPES) " " CONCAT(OPERANDS_OF_, TILE_N) ", " accumulate MODIFIERS ";"                     \
                     : CONCAT(ACCS_OF_, TILE_N)(acc)                                                                   \
                     : "l"(a), "l"(b))

INLINE void wgmma_mma_async(SharedMemory shared, scalar_t* acc, ulong a, ulong b, bool accumulate) {
    if (accumulate)
        WGMMA_MMA_ASYNC("1");
    else
        WGMMA_MMA_ASYNC("0");
}
#endif

#ifdef WGMMA_RS_N
#define RS_OPERANDS_OF_32 LIST_OF_32 ", {%16,%17,%18,%19}, %20"
#define RS_OPERANDS_OF_64 LIST_OF_64 ", {%32,%33,%34,%35}, %36"
#define RS_OPERANDS_OF_128 LIST_OF_128 ", {%64,%65,%66,%67}, %68"
#define RS_OPERANDS_OF_256 LIST_OF_256 ", {%128,%129,%130,%131}, %132"

INLINE void wgmma_mma_async_rs(SharedMemory shared, scalar_t* acc, uint4 a, ulong b) {
    __asm__ volatile(SM_90A
                     "wgmma.mma_async.sync.aligned.m64n" STRINGIFY(WGMMA_RS_N) "k16." STRINGIFY(MMA_TYPES) " " CONCAT(
                         RS_OPERANDS_OF_, WGMMA_RS_N) ", 1, 1, 1, " STRINGIFY(WGMMA_RS_TRANSPOSED) ";"
                     : CONCAT(ACCS_OF_, WGMMA_RS_N)(acc)
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}
#endif

INLINE void fence_proxy_async(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void wgmma_fence(void) { __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }

INLINE void wgmma_commit_group(void) { __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

INLINE void wgmma_wait_group(bool all) {
    if (all)
        __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
    else
        __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

INLINE void fence_operand(scalar_t* sum) { __asm__ volatile("" : ACC(*sum)); }

INLINE uint4 fence_fragment(uint4 fragment) {
    uint x = fragment.x, y = fragment.y, z = fragment.z, w = fragment.w;
    __asm__ volatile("" : "+r"(x), "+r"(y), "+r"(z), "+r"(w));
    return (uint4)(x, y, z, w);
}

INLINE int dp4a_sum(int type, uint bytes, int sum) {
    if (type == s8)
        __asm__("dp4a.s32.s32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(bytes));
    else
        __asm__("dp4a.u32.u32 %0, %1, 0x01010101, %0;" : "+r"(sum) : "r"(bytes));
    return sum;
}
