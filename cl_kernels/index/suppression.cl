// Greedy suppression of boxes. A work-group takes one class of one picture, in tiles of boxes by falling score.
#include "args/index.h"
#include "quantize.h"

#pragma OPENCL FP_CONTRACT OFF

#define WORDS ((GROUP_SIZE + 31) / 32)

/// The two lower coordinates, then the two higher.
INLINE float4 corners_of(const SuppressionArgs* args, SrcPtr boxes, uint at) {
    const uint stride = args->box_strides[2];
    const float2 a = (float2)(load(BOX_TYPE, boxes, at), load(BOX_TYPE, boxes, at + stride));
    const float2 b = (float2)(load(BOX_TYPE, boxes, at + 2 * stride), load(BOX_TYPE, boxes, at + 3 * stride));
    return args->center_point_box ? (float4)(a - b / 2, a + b / 2) : (float4)(a < b ? a : b, a < b ? b : a);
}

INLINE float area_of(float4 box) { return (box.z - box.x) * (box.w - box.y); }

INLINE bool overlap(float4 a, float4 b, float threshold) {
    const float4 common = (float4)(a.lo > b.lo ? a.lo : b.lo, a.hi < b.hi ? a.hi : b.hi);
    return common.z > common.x && common.w > common.y &&
           div_rn(area_of(common), area_of(a) + area_of(b) - area_of(common)) > threshold;
}

KERNEL void suppress(INPUT(boxes), INPUT(scores), INPUT(order), OUTPUT(kept), OUTPUT(kept_boxes), OUTPUT(counts),
                     SCALARS(SuppressionArgs args)) {
    local float4 tile[GROUP_SIZE];
    local uint rivals[GROUP_SIZE][WORDS]; // A bit for each earlier box of the tile that overlaps it.
    local int alive[GROUP_SIZE];          // Its index, or -1.
    local uint count;
    const uint line = get_group_id(0), own = get_local_id(0);
    uint picture = line;
    const uint label = divmod(&picture, args.classes);
    global int* const kept = (global int*)TENSOR(kept) + line * args.most.value;
    global float4* const kept_boxes = (global float4*)TENSOR(kept_boxes) + line * args.most.value;
    if (own == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint first = 0; first < args.boxes; first += GROUP_SIZE) {
        const int index = ((global const int*)TENSOR(order))[line * args.boxes + min(first + own, args.boxes - 1)];
        const uint* const strides = args.score_strides;
        const float score =
            load(SCORE_TYPE, TENSOR(scores), picture * strides[0] + label * strides[1] + index * strides[2]);
        const float4 box =
            corners_of(&args, TENSOR(boxes), picture * args.box_strides[0] + index * args.box_strides[1]);
        bool is_alive = first + own < args.boxes && count < args.most.value &&
                        (!args.has_score_threshold || score > args.score_threshold);
        for (uint i = 0; i < count && is_alive; ++i)
            is_alive = !overlap(box, kept_boxes[i], args.iou_threshold);
        tile[own] = box;
        alive[own] = is_alive ? index : -1;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

        for (uint word = 0; word < WORDS && is_alive; ++word) {
            uint bits = 0;
            for (uint other = 32 * word; other < min(32 * word + 32, own); ++other)
                bits |= (uint)(alive[other] >= 0 && overlap(box, tile[other], args.iou_threshold)) << other % 32;
            rivals[own][word] = bits;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        if (own == 0) {
            uint winners[WORDS] = {0};
            for (uint i = 0; i < GROUP_SIZE && count < args.most.value; ++i) {
                bool wins = alive[i] >= 0;
                EACH (word, WORDS)
                    wins = wins && (rivals[i][word] & winners[word]) == 0;
                if (wins) {
                    winners[i / 32] |= 1U << i % 32;
                    kept[count] = alive[i];
                    kept_boxes[count++] = tile[i];
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    if (own == 0)
        ((global uint*)TENSOR(counts))[line] = count;
}

/// `ends` are the running sums of the counts. A work-item has one place in `kept`, and one row.
KERNEL void list_kept(INPUT(kept), INPUT(ends), OUTPUT(dst), OUTPUT(count), SCALARS(SuppressionArgs args)) {
    global const uint* const ends = (global const uint*)TENSOR(ends);
    global long* const dst = (global long*)TENSOR(dst);
    const uint index = get_global_id(0), total = ends[args.lines - 1];
    if (index == 0)
        *(global uint*)TENSOR(count) = total;
    for (int field = 0; field < 3 && index >= total && index < args.capacity; ++field)
        dst[index * args.row_stride + field * args.field_stride] = 0;
    if (index >= args.lines * args.most.value)
        return;
    uint line = index;
    uint row = divmod(&line, args.most);
    row += line > 0 ? ends[line - 1] : 0;
    if (row >= min(ends[line], args.capacity))
        return;
    dst[row * args.row_stride + args.field_stride] = divmod(&line, args.classes);
    dst[row * args.row_stride] = line;
    dst[row * args.row_stride + 2 * args.field_stride] = ((global const int*)TENSOR(kept))[index];
}
