// Finding a tap takes a CPU as long as moving dozens of elements. So a work-item takes the same RUN of LINES lines,
// and finds a tap only when its position changes. With VEC of 1, the lines run along the first of the mapped axes.
#include "movement/resample.h"

KERNEL void resample_cpu(INPUT(src), INPUT(indices), OUTPUT(dst), SCALARS(ResampleArgs args)) {
    const ResampleArgs own = args; // Which no store can change.
    const LaneStride* const steps = own.space.steps;
    const uint lines = own.space.count / own.space.chunks.value;
    uint block = get_global_id(0);
    const uint chunk = divmod(&block, own.space.chunks);

    Tap outer[VEC == 1 ? RUN : 1], inner;
    uint2 known = UINT_MAX;
    for (uint line = block * LINES; line < min((block + 1) * LINES, lines); ++line) {
        const Chunk run = chunk_at(&own.space, line * own.space.chunks.value + chunk, RUN);
        const int count = min(run.count, RUN);
        NO_UNROLL
        for (int i = 0; run.at.s2 != known.x && i < (VEC == 1 ? count : 1); ++i)
            outer[i] = find_tap(&own.axes[0], run.at.s2 + i * steps[2].stride, TENSOR(indices));
        if (run.at.s3 != known.y)
            inner = inner_tap(&own, run.at.s3);
        known = run.at.hi;
        for (int i = 0; i < count; i += VEC)
            store_strided(DST_TYPE, TENSOR(dst), run.at.s0 + i * steps[0].stride, steps[0], count - i,
                          resampled(&own, TENSOR(src), run.at.s1 + i * steps[1].stride, outer[VEC == 1 ? i : 0], inner,
                                    count - i));
    }
}
