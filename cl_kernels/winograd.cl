// The three transforms round the products of a Winograd convolution. A work-item holds one square of SPAN x SPAN
// vectors, whose lanes are channels, and neighbouring work-items have neighbouring channels. A load that would fall
// outside its tensor reads another element instead, so that no branch keeps the loads from overlapping.
#include "args/winograd.h"
#include "output_stage.h"
#include "winograd.h"

#define EACH_CELL(i, j, side)                                                                                          \
    UNROLL                                                                                                             \
    for (int i = 0; i < (side); ++i)                                                                                   \
        UNROLL                                                                                                         \
    for (int j = 0; j < (side); ++j)

/// Along the first `rows` rows, and then down the first `columns` columns.
#define BOTH_WAYS(transform, square, rows, columns)                                                                    \
    UNROLL                                                                                                             \
    for (int i = 0; i < (rows); ++i) {                                                                                 \
        transform((square) + i * SPAN, 1);                                                                             \
    }                                                                                                                  \
    UNROLL                                                                                                             \
    for (int j = 0; j < (columns); ++j) {                                                                              \
        transform((square) + j, SPAN);                                                                                 \
    }

/// This work-item's vector in each of the matrices.
typedef struct {
    uint row, channel;
} Place;

INLINE Place own_place(PointMatrices points) {
    Place place = {get_global_id(0)};
    place.channel = peel(&place.row, points.vectors) * VEC;
    return place;
}

INLINE uint point_offset(PointMatrices points, Place place, int point) {
    return point * points.point_stride + place.row * points.row_stride + place.channel;
}

INLINE void store_points(Target dst, PointMatrices points, Place place, const vec* square) {
    EACH_CELL (i, j, SPAN) {
        store_vec(f32, dst, point_offset(points, place, i * SPAN + j), square[i * SPAN + j]);
    }
}

/// The first output pixel of a tile.
typedef struct {
    uint image, y, x;
} Corner;

INLINE Corner corner_of(const TileRun* tiles, uint tile) {
    Corner corner = {tiles->first + tile};
    corner.x = peel(&corner.image, tiles->across) * TILE;
    corner.y = peel(&corner.image, tiles->down) * TILE;
    return corner;
}

/// A row for each input channel.
KERNEL void winograd_weights(INPUT(weights), OUTPUT(dst), const WinogradWeightsArgs args) {
    if (get_global_id(0) >= args.points.count)
        return;
    const Place place = own_place(args.points);
    const Step outputs = {args.weights.image, false};

    vec square[SPAN * SPAN];
    EACH_CELL (i, j, 3) {
        const uint at = image_offset(args.weights, place.channel, place.row, i, j);
        square[i * SPAN + j] = gather(f32, TENSOR(weights), at, outputs, VEC);
    }
    BOTH_WAYS(transform_weights, square, 3, SPAN);
    store_points(TENSOR(dst), args.points, place, square);
}

/// A row for each tile.
KERNEL void winograd_input(INPUT(src), OUTPUT(dst), const WinogradInputArgs args) {
    if (get_global_id(0) >= args.points.count)
        return;
    const Place place = own_place(args.points);
    const Corner corner = corner_of(&args.tiles, place.row);

    vec square[SPAN * SPAN];
    EACH_CELL (i, j, SPAN) {
        const uint y = corner.y + i - args.tiles.y.pad_before, x = corner.x + j - args.tiles.x.pad_before;
        const bool inside = is_inside(args.tiles.y, y) & is_inside(args.tiles.x, x);
        const uint at = image_offset(args.src, corner.image, place.channel, y, x);
        const vec pixel = load_vec(f32, TENSOR(src), inside ? at : 0);
        square[i * SPAN + j] = inside ? pixel : (vec)0;
    }
    BOTH_WAYS(transform_inputs, square, SPAN, SPAN);
    store_points(TENSOR(dst), args.points, place, square);
}

INLINE bool is_output(const TileRun* tiles, Corner corner, int i, int j) {
    return (corner.y + i < tiles->y.output) & (corner.x + j < tiles->x.output);
}

/// A row for each tile. All loads come before the first store, since `residual` may be `dst`.
KERNEL void winograd_output(INPUT(products), INPUT(bias), INPUT_IN_PLACE(residual), OUTPUT(dst),
                            const WinogradOutputArgs args) {
    if (get_global_id(0) >= args.points.count)
        return;
    const Place place = own_place(args.points);
    const Corner corner = corner_of(&args.tiles, place.row);
    const vec bias = args.has_bias ? load_vec(f32, TENSOR(bias), place.channel * args.bias_stride) : (vec)0;

    vec square[SPAN * SPAN];
    EACH_CELL (i, j, SPAN) {
        square[i * SPAN + j] = load_vec(f32, TENSOR(products), point_offset(args.points, place, i * SPAN + j));
    }
    BOTH_WAYS(transform_products, square, SPAN, TILE);

    if (args.has_residual) {
        const uint first = image_offset(args.residual, corner.image, place.channel, corner.y, corner.x);
        EACH_CELL (i, j, TILE) {
            const uint step = is_output(&args.tiles, corner, i, j) ? image_offset(args.residual, 0, 0, i, j) : 0;
            square[i * SPAN + j] += load_vec(f32, TENSOR(residual), first + step);
        }
    }
    EACH_CELL (i, j, TILE) {
        const uint at = image_offset(args.dst, corner.image, place.channel, corner.y + i, corner.x + j);
        if (is_output(&args.tiles, corner, i, j))
            store_vec(f32, TENSOR(dst), at, output_stage(&args.stage, square[i * SPAN + j] + bias, 0, 0, 0, VEC));
    }
}
