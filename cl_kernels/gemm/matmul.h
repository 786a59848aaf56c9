// The core that every matrix kernel shares: which part of the product a work-group owns, and where the elements of A
// and B are. With A_IS_IM2COL, A is the im2col matrix of an image, which exists only as this addressing:
// an implicit GEMM.
#pragma once

#include "gemm/matmul_epilogue.h"

#ifdef SUMS_SPLITS
#define SPLIT_PARAMETERS , OUTPUT(splits), OUTPUT(counters)
#else
#define SPLIT_PARAMETERS
#endif
#ifdef BLOCK_SIZE
#define WEIGHTS_INPUT(name) INPUT(name), INPUT(name##_scales), INPUT(name##_zero_points)
#define BLOCKS_OF(name)                                                                                                \
    { TENSOR(name), TENSOR(name##_scales), TENSOR(name##_zero_points), (args.k + BLOCK_SIZE - 1U) / BLOCK_SIZE }
#else
#define WEIGHTS_INPUT INPUT
#define BLOCKS_OF(name)                                                                                                \
    { TENSOR(name) }
#endif
#ifdef GATE_OPERAND
#define HAS_GATE 1
#define GATE_BLOCKS BLOCKS_OF(gate)
#define MATMUL_TENSORS INPUT(a), WEIGHTS_INPUT(b), WEIGHTS_INPUT(gate), EPILOGUE_PARAMETERS
#else
#define HAS_GATE 0
#define GATE_BLOCKS BLOCKS_OF(b)
#define MATMUL_TENSORS INPUT(a), WEIGHTS_INPUT(b), EPILOGUE_PARAMETERS SPLIT_PARAMETERS
#endif
#define MATMUL_PARAMETERS MATMUL_TENSORS, SCALARS(MatMulArgs args)

typedef struct {
    uint row, column, k_begin, k_end;
    uint batch, split;
    uint index; ///< Among the tiles of dst.
    uint4 at;   ///< Where this batch item starts in a, b, c and dst.
} Tile;

/// With grouped rasterization, tiles are numbered `group_m` down before they go across, so that they share more in the
/// cache.
INLINE Tile tile_at(const MatMulArgs* args, uint index, bool is_grouped) {
    Tile tile;
    const uint in_matrix = divmod(&index, args->matrix_tiles);
    uint down = in_matrix, across = divmod(&down, args->group_tiles);
    if (is_grouped) {
        // The last group may have fewer rows, in proportion to its tiles.
        uint height = min(args->group_tiles.value, args->matrix_tiles.value - (in_matrix - across)) * args->group_m;
        divmod(&height, args->group_tiles);
        down = down * args->group_m + across % height;
        across /= height;
    }
    tile.column = across * args->tile_n;
    tile.row = down * args->tile_m;
    tile.split = divmod(&index, args->splits);
    tile.index = index * args->matrix_tiles.value + in_matrix;
    tile.k_begin = tile.split * args->split_k;
    tile.k_end = min(tile.k_begin + args->split_k, (uint)args->k);
    tile.batch = index;
    tile.at = offsets_at(&args->batch, index);
    tile.at.s3 += tile.split * args->split_stride;
    return tile;
}

INLINE Tile own_tile(const MatMulArgs* args) { return tile_at(args, get_group_id(0), false); }

/// An element that does not exist, being padding or past an edge, counts as 0.
typedef struct {
    uint at;
    bool in_bounds;
} Element;

INLINE Element matrix_element(OperandLayout layout, uint line, uint k) {
    const Element element = {line * layout.line_stride + k * layout.k_stride, line < layout.lines};
    return element;
}

/// Weights that lie as in the stages of matmul_tensor.h, B_STAGE_K elements to a row. Every GPU kernel reads them so.
INLINE Element staged_element(OperandLayout layout, uint line, uint k) {
    const uint inside = k & (B_STAGE_K - 1), row = B_INTERLEAVED ? INTERLEAVED(line) : line;
    const Element element = {matrix_element(layout, row, k - inside).at + (inside ^ row % 8 * (B_STAGE_K / 8)),
                             line < layout.lines};
    return element;
}

/// A place in the image, or a step from one place to another.
typedef struct {
    uint at, y, x;
} Pixel;

INLINE Pixel window_of_row(const Im2colLayout* image, uint batch, uint row) {
    Pixel window;
    window.x = window_start(image->x, divmod(&row, image->output_width));
    window.y = window_start(image->y, divmod(&row, image->output_height));
#ifdef PHASES_ACROSS // The batch is the phases of a transposed convolution.
    window.x += batch % PHASES_ACROSS * SHIFT_X;
    window.y += batch / PHASES_ACROSS * SHIFT_Y;
#endif
    window.at = image_offset(image->strides, row, 0, window.y, window.x);
    return window;
}

INLINE Pixel filter_offset(const Im2colLayout* image, uint k) {
    Pixel step;
    const uint channel = divmod(&k, image->channels);
    step.x = divmod(&k, image->kernel_width) * image->x.dilation;
    step.y = k * image->y.dilation;
    step.at = image_offset(image->strides, 0, channel, step.y, step.x);
    return step;
}

/// The part that depends on `line` is apart from the part that depends on `k`, so that loops hoist the one and
/// neighbouring loads share the other.
INLINE Element im2col_element(const MatMulArgs* args, uint batch, uint line, uint k) {
    const Pixel window = window_of_row(&args->image, batch, line);
    const Pixel step = filter_offset(&args->image, k);
    const bool inside = is_inside(args->image.y, window.y + step.y) & is_inside(args->image.x, window.x + step.x);
    const Element element = {window.at + step.at, inside & (line < args->a.lines)};
    return element;
}

enum { A, B };

INLINE int type_of(int operand) { return operand == A ? A_TYPE : B_TYPE; }

/// Unsigned bytes are lowered by 128, and their zero point with them.
INLINE int signed_zero_point(int operand, const MatMulArgs* args) {
    return (operand == A ? args->a.zero_point : args->b.zero_point) - (type_of(operand) == u8 ? 128 : 0);
}

INLINE vec load_centered(int operand, const MatMulArgs* args, SrcPtr tensor, size_t at) {
    return centered(load_vec(type_of(operand), tensor, at), operand == A ? args->a.zero_point : args->b.zero_point);
}

INLINE scalar_t load_one_centered(int operand, const MatMulArgs* args, SrcPtr tensor, size_t at) {
    const scalar_t stored = load(type_of(operand), tensor, at);
    return QUANTIZED ? stored - (operand == A ? args->a.zero_point : args->b.zero_point) : stored;
}

INLINE Element locate(int operand, const MatMulArgs* args, const Tile* tile, uint line, uint k) {
    Element element = operand == B ? B_STAGE_K > 0 ? staged_element(args->b, line, k) : matrix_element(args->b, line, k)
                      : A_IS_IM2COL ? im2col_element(args, tile->batch, line, k)
                                    : matrix_element(args->a, line, k);
    element.at += operand == A ? tile->at.s0 : tile->at.s1;
    element.in_bounds &= k < tile->k_end;
    return element;
}
