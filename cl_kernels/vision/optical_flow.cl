// One level of Lucas-Kanade, a work-group to a point. The old window and its gradient stay in local memory, and so do
// the new level's pixels until the search moves to another whole pixel. Sums are integers, so their order is of no
// account. `status` and `error` are null at all levels but the last.
#include "args/optical_flow.h"
#include "vision/image.h"

// Every variant and device then solves for the same steps.
#pragma OPENCL FP_CONTRACT OFF

typedef long4 ReduceValue;
INLINE void combine(int what, ReduceValue* a, ReduceValue b) { *a += b; }
#include "all_reduce.h"

typedef VECTOR_OF(long) longs;
typedef VECTOR_OF(short) shorts;
typedef VECTOR_OF(uchar) __attribute__((aligned(1))) UnalignedPixels;

#define WEIGHT_BITS 14
#define INTENSITY_BITS 5
#define SUM_SCALE 0x1p-20f
// The staged pixels reach one further left and two further right than the window.
#define STAGED_CHUNKS ((MAX_WINDOW + 3 + VEC - 1) / VEC)
#define PITCH (STAGED_CHUNKS * VEC)

typedef struct {
    shorts intensity[MAX_WINDOW * MAX_WINDOW / VEC], dx[MAX_WINDOW * MAX_WINDOW / VEC],
        dy[MAX_WINDOW * MAX_WINDOW / VEC];
    VECTOR_OF(uchar) staged[(MAX_WINDOW + 3) * STAGED_CHUNKS];
    ReduceValue temp_storage[GROUP_SIZE];
} Memory;

/// A window's corner: a whole pixel, and the weights of it and its neighbours to the right, below, and both.
typedef struct {
    int2 pixel;
    int4 weights;
} Corner;

INLINE bool is_in(CornerRange range, float2 corner) {
    return corner.x >= range.first[0] && corner.x < range.end[0] && corner.y >= range.first[1] &&
           corner.y < range.end[1];
}

/// One that is out of range is of no use, but safe to read.
INLINE Corner corner_at(float2 position, CornerRange range) {
    position = is_in(range, position) ? position : (float2)0;
    const float2 whole = floor(position), after = position - whole, before = 1 - after;
    const int3 weights =
        convert_int3(rint((float3)(before.x * before.y, after.x * before.y, before.x * after.y) * (1 << WEIGHT_BITS)));
    const Corner corner = {convert_int2(whole),
                           (int4)(weights, (1 << WEIGHT_BITS) - weights.x - weights.y - weights.z)};
    return corner;
}

INLINE void stage(local Memory* memory, SrcPtr pixels, const Picture* level, int2 corner, const OpticalFlowArgs* args) {
    if (CPU_VARIANT && level->rows.step.dense && corner.x >= 1 && corner.y >= 1 && corner.x <= level->width - PITCH &&
        corner.y <= level->height - args->height - 2) {
        for (int y = 0; y < args->height + 3; ++y)
            EACH (chunk, STAGED_CHUNKS)
                memory->staged[y * STAGED_CHUNKS + chunk] =
                    read_uchar(pixels + offset_of(level->rows, corner.y - 1 + y, corner.x - 1), chunk * VEC);
        return;
    }
    for (uint i = get_local_id(0); i < (args->height + 3) * args->staged_chunks.value; i += GROUP_SIZE) {
        uint y = i;
        const int chunk = divmod(&y, args->staged_chunks);
        memory->staged[y * STAGED_CHUNKS + chunk] =
            VECTOR_OF(convert_uchar)(pixels_at(pixels, level, corner.y - 1 + (int)y, corner.x - 1 + chunk * VEC));
    }
}

/// (0, 0) is the window's corner.
INLINE vec staged_at(const local Memory* memory, int y, int x) {
    const local uchar* first = (const local uchar*)memory->staged + (y + 1) * PITCH + x + 1;
    return TO_VEC(*(const local UnalignedPixels*)first);
}

INLINE vec descale(vec value, int bits) { return (value + (1 << (bits - 1))) >> bits; }

/// With WEIGHT_BITS of fraction.
INLINE vec interpolated_at(const local Memory* memory, int4 weights, int y, int x) {
    return weights.x * staged_at(memory, y, x) + weights.y * staged_at(memory, y, x + 1) +
           weights.z * staged_at(memory, y + 1, x) + weights.w * staged_at(memory, y + 1, x + 1);
}

INLINE vec intensity_at(const local Memory* memory, int4 weights, int y, int x) {
    return descale(interpolated_at(memory, weights, y, x), WEIGHT_BITS - INTENSITY_BITS);
}

/// Along (dy, dx), which is one of the axes.
INLINE vec scharr_at(const local Memory* memory, int y, int x, int dy, int dx) {
    vec sum = 0;
    UNROLL
    for (int i = -1; i <= 1; ++i)
        sum += (i == 0 ? 10 : 3) * (staged_at(memory, y + i * dx + dy, x + i * dy + dx) -
                                    staged_at(memory, y + i * dx - dy, x + i * dy - dx));
    return sum;
}

/// x, x + 1, ...
INLINE vec counting_from(int x) {
    Lanes result;
    UNROLL
    for (int i = 0; i < VEC; ++i)
        result.lanes[i] = i;
    return result.whole + x;
}

INLINE long total(longs value) {
    const union {
        longs whole;
        long lanes[VEC];
    } parts = {value};
    long sum = 0;
    UNROLL
    for (int i = 0; i < VEC; ++i)
        sum += parts.lanes[i];
    return sum;
}

INLINE float3 totals(local Memory* memory, longs first, longs second, longs third) {
    const ReduceValue own = (ReduceValue)(total(first), total(second), total(third), 0);
    return convert_float3(team_all_reduce(whole_group(), 0, memory->temp_storage, own).xyz);
}

/// Of dx dx, dx dy and dy dy.
typedef struct {
    longs xx, xy, yy;
} Moments;

/// Chunk `i` of the window, which starts at `x`. The gradient has WEIGHT_BITS of fraction.
INLINE void keep_chunk(local Memory* memory, uint i, int x, int width, vec intensity, vec dx, vec dy, Moments* sums) {
    dx = counting_from(x) < width ? descale(dx, WEIGHT_BITS) : (vec)0;
    dy = counting_from(x) < width ? descale(dy, WEIGHT_BITS) : (vec)0;
    memory->intensity[i] = VECTOR_OF(convert_short)(intensity);
    memory->dx[i] = VECTOR_OF(convert_short)(dx);
    memory->dy[i] = VECTOR_OF(convert_short)(dy);
    sums->xx += VECTOR_OF(convert_long)(dx * dx);
    sums->xy += VECTOR_OF(convert_long)(dx * dy);
    sums->yy += VECTOR_OF(convert_long)(dy * dy);
}

#if CPU_VARIANT
/// Within the picture, the gradient of the interpolated pixels is the same to the bit, and takes a third of the work.
/// Rows are interpolated one ahead of their use, as a load of what two stores have just written would wait for both.
INLINE void keep_inner_window(local Memory* memory, int4 weights, const OpticalFlowArgs* args, Moments* sums) {
    enum { RING = 4 };
    int rows[RING][PITCH] = {{0}};
    const int chunks = args->chunks.value, width = args->width, height = args->height;
    for (int y = -RING + 1; y < height; ++y) {
        for (int x = 0; x < width + 2 && y + 2 <= height; x += VEC)
            *(unaligned_int*)&rows[(y + 3) % RING][x] = interpolated_at(memory, weights, y + 2, x - 1);
        for (int chunk = 0, x = 0; chunk < chunks && y >= 0; ++chunk, x += VEC) {
            vec p[3][3];
            EACH (i, 9)
                p[i / 3][i % 3] = *(const unaligned_int*)&rows[(uint)(y + i / 3) % RING][x + i % 3];
            const vec falling = p[2][2] - p[0][0], rising = p[0][2] - p[2][0];
            keep_chunk(memory, y * chunks + chunk, x, width, descale(p[1][1], WEIGHT_BITS - INTENSITY_BITS),
                       3 * (falling + rising) + 10 * (p[1][2] - p[1][0]),
                       3 * (falling - rising) + 10 * (p[2][1] - p[0][1]), sums);
        }
    }
}
#endif

/// Keeps the staged window and its gradient. Returns the sums of dx dx, dx dy and dy dy.
INLINE float3 take_template(local Memory* memory, Corner corner, const OpticalFlowArgs* args) {
    Moments sums = {(longs)0, (longs)0, (longs)0};
#if CPU_VARIANT
    if (corner.pixel.x >= 0 && corner.pixel.x + args->width < args->old_level.width && corner.pixel.y >= 0 &&
        corner.pixel.y + args->height < args->old_level.height) {
        keep_inner_window(memory, corner.weights, args, &sums);
        return totals(memory, sums.xx, sums.xy, sums.yy);
    }
#endif
    for (uint i = get_local_id(0); i < args->height * args->chunks.value; i += GROUP_SIZE) {
        uint y = i;
        const int x = divmod(&y, args->chunks) * VEC;
        const int weights[4] = {corner.weights.x, corner.weights.y, corner.weights.z, corner.weights.w};
        vec dx = 0, dy = 0;
        UNROLL
        for (int tap = 0; tap < 4; ++tap) {
            const int row = corner.pixel.y + y + tap / 2;
            const vec columns = counting_from(corner.pixel.x + x + tap % 2);
            const int row_weight = row >= 0 && row < args->old_level.height ? weights[tap] : 0;
            const vec weight = columns >= 0 && columns < args->old_level.width ? (vec)row_weight : (vec)0;
            dx += weight * scharr_at(memory, y + tap / 2, x + tap % 2, 0, 1);
            dy += weight * scharr_at(memory, y + tap / 2, x + tap % 2, 1, 0);
        }
        keep_chunk(memory, i, x, args->width, intensity_at(memory, corner.weights, y, x), dx, dy, &sums);
    }
    return totals(memory, sums.xx, sums.xy, sums.yy);
}

/// With e the staged window less the old one: the sums of e dx, e dy and |e|.
INLINE float3 compare(local Memory* memory, Corner corner, const OpticalFlowArgs* args) {
    longs along_x = 0, along_y = 0;
    vec absolute = 0;
    for (uint i = get_local_id(0); i < args->height * args->chunks.value; i += GROUP_SIZE) {
        uint y = i;
        const int x = divmod(&y, args->chunks) * VEC;
        const vec e = intensity_at(memory, corner.weights, y, x) - TO_VEC(memory->intensity[i]);
        along_x += VECTOR_OF(convert_long)(e * TO_VEC(memory->dx[i]));
        along_y += VECTOR_OF(convert_long)(e * TO_VEC(memory->dy[i]));
        absolute += counting_from(x) < args->width ? max(e, -e) : (vec)0;
    }
    return totals(memory, along_x, along_y, VECTOR_OF(convert_long)(absolute));
}

INLINE float2 point_in(SrcPtr tensor, Rows rows) {
    global const float* const first = (global const float*)tensor + offset_of(rows, get_group_id(0), 0);
    return (float2)(first[0], first[rows.step.stride]);
}

KERNEL void optical_flow(INPUT(old_level), INPUT(new_level), INPUT(points), INPUT_IN_PLACE(guesses), OUTPUT(dst),
                         OUTPUT(status), OUTPUT(error), SCALARS(OpticalFlowArgs args)) {
    local Memory memory;
    const float2 half_window = (float2)(args.width - 1, args.height - 1) * 0.5f;
    const float area = args.width * args.height;
    const float2 origin = point_in(TENSOR(points), args.points) * args.point_scale - half_window;
    float2 found = point_in(TENSOR(guesses), args.guesses) * args.guess_scale;

    const Corner old_corner = corner_at(origin, args.old_range);
    stage(&memory, TENSOR(old_level), &args.old_level, old_corner.pixel, &args);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const float3 moments = take_template(&memory, old_corner, &args) * SUM_SCALE;
    const float a = moments.x, b = moments.y, c = moments.z, determinant = a * c - b * b;
    const float min_eigenvalue = (a + c - sqrt((a - c) * (a - c) + 4 * b * b)) / (2 * area);

    float2 position = found - half_window, last_step = 0;
    bool tracked = is_in(args.old_range, origin) && min_eigenvalue >= 1e-4f && determinant >= FLT_EPSILON &&
                   is_in(args.new_range, position);
    bool settled = args.iterations == 0;
    int2 staged_pixel = INT_MIN;
    float difference = 0;
    // Once the search has settled, one more round measures the error.
    bool going = tracked && (!settled || IS_PRESENT(error));
    for (int round = 1; going; ++round) {
        const Corner corner = corner_at(position, args.new_range);
        if (corner.pixel.x != staged_pixel.x || corner.pixel.y != staged_pixel.y)
            stage(&memory, TENSOR(new_level), &args.new_level, corner.pixel, &args);
        staged_pixel = corner.pixel;
        barrier(CLK_LOCAL_MEM_FENCE);
        const float3 sums = compare(&memory, corner, &args);
        difference = sums.z;
        going = !settled;
        if (going) {
            const float u = sums.x * SUM_SCALE, v = sums.y * SUM_SCALE;
            const float2 step = (float2)(b * v - c * u, b * u - a * v) * (1 / determinant);
            const bool is_short = step.x * step.x + step.y * step.y <= args.squared_epsilon;
            const bool swings =
                !is_short && round > 1 && fmax(fabs(step.x + last_step.x), fabs(step.y + last_step.y)) < 0.01f;
            position += step;
            found = position + half_window - (swings ? step * 0.5f : (float2)0);
            last_step = step;
            settled = is_short || swings || round == args.iterations;
            position = settled ? found - half_window : position;
            tracked = is_in(args.new_range, position);
            going = tracked && (!settled || IS_PRESENT(error));
        }
    }

    if (get_local_id(0) != 0)
        return;
    const uint point = get_group_id(0);
    ((global float*)TENSOR(dst))[offset_of(args.dst, point, 0)] = found.x;
    ((global float*)TENSOR(dst))[offset_of(args.dst, point, 1)] = found.y;
    tracked &=
        found.x >= 0 && found.y >= 0 && found.x <= args.new_level.width - 1 && found.y <= args.new_level.height - 1;
    if (IS_PRESENT(status))
        TENSOR(status)[point * args.status_stride] = tracked;
    if (IS_PRESENT(error))
        ((global float*)TENSOR(error))[point * args.error_stride] =
            tracked ? difference / (area * (1 << INTENSITY_BITS)) : 0;
}
