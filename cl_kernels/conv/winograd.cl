// The three transforms round the products of a Winograd convolution. A work-item holds one square of INPUT_TILE x
// INPUT_TILE vectors, whose lanes are channels, and neighbouring work-items have neighbouring channels. A load that
// would fall outside its tensor reads another element instead, so that no branch keeps the loads from overlapping.
#include "args/winograd.h"
#include "conv/winograd.h"
#include "gemm/output_stage.h"

#define EACH_ELEMENT(i, j, side)                                                                                       \
    UNROLL                                                                                                             \
    for (int i = 0; i < (side); ++i)                                                                                   \
        UNROLL                                                                                                         \
    for (int j = 0; j < (side); ++j)

/// Along the first `rows` rows, and then down the first `columns` columns.
#define BOTH_WAYS(transform, square, rows, columns)                                                                    \
    UNROLL                                                                                                             \
    for (int i = 0; i < (rows); ++i) {                                                                                 \
        transform((square) + i * INPUT_TILE, 1);                                                                       \
    }                                                                                                                  \
    UNROLL                                                                                                             \
    for (int j = 0; j < (columns); ++j) {                                                                              \
        transform((square) + j, INPUT_TILE);                                                                           \
    }

/// This work-item's vector in each of the matrices.
typedef struct {
    uint row, channel;
} Coord;

INLINE Coord own_coord(PointMatrices points) {
    Coord place = {get_global_id(0)};
    place.channel = divmod(&place.row, points.vectors) * VEC;
    return place;
}

INLINE uint point_offset(PointMatrices points, Coord place, int point) {
    return point * points.point_stride + place.row * points.row_stride + place.channel;
}

INLINE void store_points(DstPtr dst, PointMatrices points, Coord place, const vec* square) {
    EACH_ELEMENT (i, j, INPUT_TILE) {
        store_vec(f32, dst, point_offset(points, place, i * INPUT_TILE + j), square[i * INPUT_TILE + j]);
    }
}

/// The first output pixel of a tile.
typedef struct {
    uint image, y, x;
} TileOrigin;

INLINE TileOrigin corner_of(const TileRun* tiles, uint tile) {
    TileOrigin corner = {tiles->first + tile};
    corner.x = divmod(&corner.image, tiles->across) * TILE;
    corner.y = divmod(&corner.image, tiles->down) * TILE;
    return corner;
}

/// A row for each input channel.
KERNEL void winograd_weights(INPUT(weights), OUTPUT(dst), SCALARS(WinogradWeightsArgs args)) {
    if (get_global_id(0) >= args.points.count)
        return;
    const Coord place = own_coord(args.points);
    const LaneStride outputs = {args.weights.image, false};

    vec square[INPUT_TILE * INPUT_TILE];
    EACH_ELEMENT (i, j, 3) {
        const uint at = image_offset(args.weights, place.channel, place.row, i, j);
        square[i * INPUT_TILE + j] = load_strided(f32, TENSOR(weights), at, outputs, VEC);
    }
    BOTH_WAYS(transform_weights, square, 3, INPUT_TILE);
    store_points(TENSOR(dst), args.points, place, square);
}

/// A row for each tile.
KERNEL void winograd_input(INPUT(src), OUTPUT(dst), SCALARS(WinogradInputArgs args)) {
    if (get_global_id(0) >= args.points.count)
        return;
    const Coord place = own_coord(args.points);
    const TileOrigin corner = corner_of(&args.tiles, place.row);

    vec square[INPUT_TILE * INPUT_TILE];
    EACH_ELEMENT (i, j, INPUT_TILE) {
        const uint y = corner.y + i - args.tiles.y.pad_before, x = corner.x + j - args.tiles.x.pad_before;
        const bool inside = is_inside(args.tiles.y, y) & is_inside(args.tiles.x, x);
        const uint at = image_offset(args.src, corner.image, place.channel, y, x);
        const vec pixel = load_vec(f32, TENSOR(src), inside ? at : 0);
        square[i * INPUT_TILE + j] = inside ? pixel : (vec)0;
    }
    BOTH_WAYS(transform_inputs, square, INPUT_TILE, INPUT_TILE);
    store_points(TENSOR(dst), args.points, place, square);
}

INLINE bool is_output(const TileRun* tiles, TileOrigin corner, int i, int j) {
    return (corner.y + i < tiles->y.output) & (corner.x + j < tiles->x.output);
}

/// A row for each tile. All loads come before the first store, since `residual` may be `dst`.
KERNEL void winograd_output(INPUT(products), INPUT(bias), INPUT_IN_PLACE(residual), OUTPUT(dst),
                            SCALARS(WinogradOutputArgs args)) {
    if (get_global_id(0) >= args.points.count)
        return;
    const Coord place = own_coord(args.points);
    const TileOrigin corner = corner_of(&args.tiles, place.row);
    const vec bias = args.has_bias ? load_vec(f32, TENSOR(bias), place.channel * args.bias_stride) : (vec)0;

    vec square[INPUT_TILE * INPUT_TILE];
    EACH_ELEMENT (i, j, INPUT_TILE) {
        square[i * INPUT_TILE + j] =
            load_vec(f32, TENSOR(products), point_offset(args.points, place, i * INPUT_TILE + j));
    }
    BOTH_WAYS(transform_products, square, INPUT_TILE, TILE);

    if (args.has_residual) {
        const uint first = image_offset(args.residual, corner.image, place.channel, corner.y, corner.x);
        EACH_ELEMENT (i, j, TILE) {
            const uint step = is_output(&args.tiles, corner, i, j) ? image_offset(args.residual, 0, 0, i, j) : 0;
            square[i * INPUT_TILE + j] += load_vec(f32, TENSOR(residual), first + step);
        }
    }
    const OperandTensors operands = FUSED_TENSORS;
    EACH_ELEMENT (i, j, TILE) {
        const uint at = image_offset(args.dst, corner.image, place.channel, corner.y + i, corner.x + j);
        if (is_output(&args.tiles, corner, i, j))
            store_vec(f32, TENSOR(dst), at,
                      output_stage(&args.stage, &operands, at, square[i * INPUT_TILE + j] + bias, 0, 0, 0, VEC));
    }
}
