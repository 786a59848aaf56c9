// From unsorted hits to the list of detections. Only the device knows how many there are, so one work-group sorts them
// and one suppresses.
#include "args/hog.h"
#include "vision/image.h"

/// Hits that this cannot tell apart are the same, so the order in which they were appended leaves no trace.
INLINE bool precedes(Hit a, Hit b) {
    if (a.kind != b.kind)
        return a.kind < b.kind;
    if (a.score != b.score)
        return a.score > b.score;
    return a.corner != b.corner ? a.corner < b.corner : a.size < b.size;
}

/// A bitonic network in which every exchange moves the earlier hit down, so any length will do.
KERNEL void sort_hits(INPUT(count), OUTPUT(hits), SCALARS(int unused)) {
    global Hit* const hits = (global Hit*)TENSOR(hits);
    const uint count = *(global const uint*)TENSOR(count);
    uint sorted = 1, gap = 1;
    while (sorted < count) {
        for (uint pair = get_local_id(0); pair < count; pair += GROUP_SIZE) {
            const uint low = 2 * pair - (pair & (gap - 1)), high = low ^ (gap == sorted ? 2 * gap - 1 : gap);
            if (low >= count)
                break;
            if (high < count && precedes(hits[high], hits[low])) {
                const Hit later = hits[low];
                hits[low] = hits[high];
                hits[high] = later;
            }
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        sorted *= gap == 1 ? 2 : 1;
        gap = gap == 1 ? sorted : gap / 2;
    }
}

/// Sets the bits of a row that are nearer to `centre` than the root of `squared`.
INLINE void cover(global uint* row, int words, int centre, long squared) {
    long reach = squared > 0 ? (long)sqrt((float)squared) + 1 : -1;
    while (reach >= 0 && reach * reach >= squared)
        --reach;
    const int first = max(centre - (int)reach, 0), last = min(centre + (int)reach, 32 * words - 1);
    for (int word = first / 32; reach >= 0 && word <= last / 32; ++word)
        row[word] |= ~0U << max(first - 32 * word, 0) & ~0U >> max(32 * word + 31 - last, 0);
}

/// Each survivor covers a disc in a map of bits, and a hit survives if its centre is not covered. Survivors' discs
/// hardly overlap, so the work is linear however many hits there are.
KERNEL void suppress_hits(OUTPUT(hits), OUTPUT(count), OUTPUT(map), SCALARS(SuppressArgs args)) {
    global Hit* const hits = (global Hit*)TENSOR(hits);
    global uint* const map = (global uint*)TENSOR(map);
    const uint count = *(global uint*)TENSOR(count);
    uint survivors = 0, kind = ~0U;
    for (uint i = 0; i < count; ++i) {
        const Hit hit = hits[i];
        const int y = 2 * (hit.corner >> 16) + (hit.size >> 16), x = 2 * (hit.corner & 0xFFFF) + (hit.size & 0xFFFF);
        for (int word = get_local_id(0); hit.kind != kind && word < args.rows * args.words; word += GROUP_SIZE)
            map[word] = 0;
        const bool survives = hit.kind != kind || (map[y * args.words + x / 32] >> x % 32 & 1) == 0;
        kind = hit.kind;
        barrier(CLK_GLOBAL_MEM_FENCE);

        const int end = survives ? min(y + args.reach + 1, args.rows) : 0;
        for (int row = max(y - args.reach, 0) + get_local_id(0); row < end; row += GROUP_SIZE)
            cover(map + row * args.words, args.words, x, read_i64(args.squared_distance) - (long)(row - y) * (row - y));
        if (survives && get_local_id(0) == 0) {
            hits[survivors] = hit;
            *(global uint*)TENSOR(count) = survivors + 1;
        }
        survivors += survives;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

KERNEL void report_hits(INPUT(hits), INPUT(count), OUTPUT(detections), SCALARS(ReportArgs args)) {
    for (uint row = get_global_id(0); row < args.capacity; row += get_global_size(0)) {
        Hit hit = {0, 0, 0, 0};
        if (row < *(global const uint*)TENSOR(count))
            hit = ((global const Hit*)TENSOR(hits))[row];
        const float fields[] = {hit.corner & 0xFFFF, hit.corner >> 16, hit.size & 0xFFFF,
                                hit.size >> 16,      hit.kind,         hit.score};
        UNROLL
        for (int i = 0; i < 6; ++i)
            store(f32, TENSOR(detections), offset_of(args.rows, row, i), fields[i]);
    }
}
