// The core that every matrix kernel shares: which part of the product a work-group owns, and where the elements of A
// and B are. With A_IS_IMAGE, A is the im2col matrix of an image, which exists only as this addressing.
#pragma once

#include "matmul_epilogue.h"

#define MATMUL_PARAMETERS INPUT(a), INPUT(b), RESULT_PARAMETERS, const MatMulArgs args

typedef struct {
    uint row, column, k_begin, k_end;
    uint batch;
    uint4 at; ///< Where this batch item starts in a, b, c and dst.
} Tile;

/// Tiles are numbered down a band of so many before they go across, which makes neighbours share more in the cache.
INLINE Tile tile_at(const MatMulArgs* args, uint index, uint band) {
    Tile tile;
    uint across = peel(&index, args->tiles_n), down = peel(&index, args->tiles_m);
    if (band > 1) {
        const uint top = down / band * band, height = min(band, args->tiles_m.value - top);
        const uint in_band = (down - top) * args->tiles_n.value + across;
        across = in_band / height;
        down = top + in_band % height;
    }
    tile.column = across * args->tile_n;
    tile.row = down * args->tile_m;
    const uint split = peel(&index, args->splits);
    tile.k_begin = split * args->split_k;
    tile.k_end = min(tile.k_begin + args->split_k, (uint)args->k);
    tile.batch = index;
    tile.at = walk_to(&args->batch, index);
    tile.at.s3 += split * args->split_stride;
    return tile;
}

INLINE Tile own_tile(const MatMulArgs* args) { return tile_at(args, get_group_id(0), 1); }

/// An element that does not exist, being padding or past an edge, counts as 0.
typedef struct {
    uint at;
    bool exists;
} Element;

INLINE Element matrix_element(OperandLayout layout, uint line, uint k) {
    const Element element = {line * layout.line_stride + k * layout.k_stride, line < layout.lines};
    return element;
}

/// A place in the image, or a step from one place to another.
typedef struct {
    uint at, y, x;
} Pixel;

INLINE Pixel window_of_row(const ImageOperand* image, uint row) {
    Pixel window;
    window.x = window_start(image->x, peel(&row, image->output_width));
    window.y = window_start(image->y, peel(&row, image->output_height));
    window.at = image_offset(image->strides, row, 0, window.y, window.x);
    return window;
}

INLINE Pixel step_of_k(const ImageOperand* image, uint k) {
    Pixel step;
    const uint channel = peel(&k, image->channels);
    step.x = peel(&k, image->kernel_width) * image->x.dilation;
    step.y = k * image->y.dilation;
    step.at = image_offset(image->strides, 0, channel, step.y, step.x);
    return step;
}

/// The part that depends on `line` is apart from the part that depends on `k`, so that loops hoist the one and
/// neighbouring loads share the other.
INLINE Element image_element(const MatMulArgs* args, uint line, uint k) {
    const Pixel window = window_of_row(&args->image, line);
    const Pixel step = step_of_k(&args->image, k);
    const bool inside = is_inside(args->image.y, window.y + step.y) & is_inside(args->image.x, window.x + step.x);
    const Element element = {window.at + step.at, inside & (line < args->a.lines)};
    return element;
}

enum { A, B };

INLINE int type_of(int operand) { return operand == A ? A_TYPE : B_TYPE; }

INLINE vec load_centered(int operand, const MatMulArgs* args, Source tensor, size_t at) {
    return centered(load_vec(type_of(operand), tensor, at), operand == A ? args->a.zero : args->b.zero);
}

INLINE lane load_one_centered(int operand, const MatMulArgs* args, Source tensor, size_t at) {
    const lane stored = load(type_of(operand), tensor, at);
    return QUANTIZED ? stored - (operand == A ? args->a.zero : args->b.zero) : stored;
}

INLINE Element locate(int operand, const MatMulArgs* args, const Tile* tile, uint line, uint k) {
    Element element = operand == B ? matrix_element(args->b, line, k)
                      : A_IS_IMAGE ? image_element(args, line, k)
                                   : matrix_element(args->a, line, k);
    element.at += operand == A ? tile->at.s0 : tile->at.s1;
    element.exists &= k < tile->k_end;
    return element;
}
