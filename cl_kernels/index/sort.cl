// A stable merge sort, in which a work-item finds the place of one element by counting those that come before it.
#include "args/index.h"
#include "expression.h"

/// In the order of the values. The two zeros are equal, and a NaN is the largest.
INLINE KEY key_at(const SortArgs* args, SrcPtr src, uint at) {
    KEY key;
    if (is_float(SRC_TYPE)) {
        const int bits = as_int(load(SRC_TYPE, src, at)), magnitude = bits & INT_MAX;
        key = magnitude > as_int(INFINITY) ? INT_MAX : bits < 0 ? -magnitude : magnitude;
    } else {
        key = load_long(SRC_TYPE, src, at);
    }
    return args->descending ? ~key : key;
}

INLINE void put(const SortArgs* args, DstPtr keys, DstPtr positions, uint line, uint run, uint rank, KEY key,
                int position) {
    const uint at = (line * args->to.runs.value + run) * args->to.pitch.value + rank;
    if (rank < args->kept) {
        ((global KEY*)keys)[at] = key;
        ((global int*)positions)[at] = position;
    }
}

#if CPU_VARIANT
/// Its root is the element that comes last.
typedef struct {
    global KEY* keys;
    global int* positions;
} Heap;

INLINE bool comes_before(KEY key, int position, KEY other_key, int other_position) {
    return (key < other_key) | ((key == other_key) & (position < other_position));
}

/// Puts an element into the hole at `at`, or further down among the first `size`.
INLINE void sift_down(Heap heap, uint size, uint at, KEY key, int position) {
    for (uint child; (child = 2 * at + 1) < size; at = child) {
        const uint right = min(child + 1, size - 1);
        child += comes_before(heap.keys[child], heap.positions[child], heap.keys[right], heap.positions[right]);
        if (!comes_before(key, position, heap.keys[child], heap.positions[child]))
            break;
        heap.keys[at] = heap.keys[child];
        heap.positions[at] = heap.positions[child];
    }
    heap.keys[at] = key;
    heap.positions[at] = position;
}

// A work-group's first work-item sorts a whole run in a heap, which most elements past the kept ones never enter.
KERNEL void sort_blocks(INPUT(src), OUTPUT(keys), OUTPUT(positions), SCALARS(SortArgs args)) {
    if (get_local_id(0) > 0)
        return;
    uint line = get_group_id(0);
    const uint start = line * args.to.pitch.value, first = divmod(&line, args.to.runs) * args.to.span;
    const uint line_at = offsets_at(&args.lines, line).s0, count = min(args.to.span, args.length.value - first);
    const uint size = min(count, args.kept);
    const Heap heap = {(global KEY*)TENSOR(keys) + start, (global int*)TENSOR(positions) + start};
    for (uint i = size; i-- > 0;)
        sift_down(heap, size, i, key_at(&args, TENSOR(src), line_at + (first + i) * args.src_stride), first + i);
    for (uint position = first + size; position < first + count; ++position) {
        const KEY key = key_at(&args, TENSOR(src), line_at + position * args.src_stride);
        if (key < heap.keys[0])
            sift_down(heap, size, 0, key, position);
    }
    for (uint last = size - 1; last > 0; --last) {
        const KEY key = heap.keys[last];
        const int position = heap.positions[last];
        heap.keys[last] = heap.keys[0];
        heap.positions[last] = heap.positions[0];
        sift_down(heap, last, 0, key, position);
    }
}
#else
INLINE KEY key_of(const SortArgs* args, SrcPtr src, uint item) {
    const uint position = divmod(&item, args->length);
    return key_at(args, src, offsets_at(&args->lines, item).s0 + position * args->src_stride);
}

KERNEL void sort_blocks(INPUT(src), OUTPUT(keys), OUTPUT(positions), SCALARS(SortArgs args)) {
    // A block may reach past either end of the work-group.
    local KEY nearby[SORT_BLOCK + GROUP_SIZE + SORT_BLOCK];
    for (uint i = get_local_id(0); i < GROUP_SIZE + 2 * SORT_BLOCK; i += GROUP_SIZE) {
        const uint item = (uint)get_group_id(0) * GROUP_SIZE + i - SORT_BLOCK; // Those before the first wrap round.
        if (item < args.count)
            nearby[i] = key_of(&args, TENSOR(src), item);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint line = get_global_id(0);
    if (line >= args.count)
        return;
    const uint position = divmod(&line, args.length), own = position % SORT_BLOCK;
    const uint size = min((uint)SORT_BLOCK, args.length.value - (position - own));
    local const KEY* const block = nearby + SORT_BLOCK + get_local_id(0) - own;
    const KEY key = block[own];
    uint rank = 0;
    for (uint other = 0; other < size; ++other)
        rank += block[other] < key || (block[other] == key && other < own);
    put(&args, TENSOR(keys), TENSOR(positions), line, position / SORT_BLOCK, rank, key, position);
}
#endif

INLINE uint size_of_run(const SortArgs* args, uint run) {
    return min(args->from.pitch.value, args->length.value - run * args->from.span);
}

KERNEL void merge_runs(INPUT(keys), INPUT(positions), OUTPUT(merged_keys), OUTPUT(merged_positions),
                       SCALARS(SortArgs args)) {
    const uint at = get_global_id(0);
    uint line = at;
    uint rank = divmod(&line, args.from.pitch);
    const uint run = divmod(&line, args.from.runs);
    if (at >= args.count || rank >= size_of_run(&args, run))
        return;
    global const KEY* const all = (global const KEY*)TENSOR(keys);
    const KEY key = all[at];
    const uint first = run - run % SORT_WAYS, end = min(first + SORT_WAYS, args.from.runs.value);
    for (uint other = first; other < end && rank < args.kept; ++other) {
        global const KEY* const theirs = all + (line * args.from.runs.value + other) * args.from.pitch.value;
        uint low = 0, high = other == run ? 0 : size_of_run(&args, other);
        while (low < high) {
            const uint middle = (low + high) / 2;
            if (theirs[middle] < key || (theirs[middle] == key && other < run))
                low = middle + 1;
            else
                high = middle;
        }
        rank += low;
    }
    put(&args, TENSOR(merged_keys), TENSOR(merged_positions), line, run / SORT_WAYS, rank, key,
        ((global const int*)TENSOR(positions))[at]);
}
