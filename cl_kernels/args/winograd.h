#pragma once

#include "output_stage.h"

BEGIN_SHARED

/// Where the transformed values lie: a matrix for each point of a tile, whose rows are dense.
typedef struct {
    unsigned count; ///< Of vectors in one matrix.
    FastDivisor vectors;
    unsigned point_stride, row_stride;
} PointMatrices;

/// A run of tiles, from `first` on, in the order [image, down, across].
typedef struct {
    unsigned first;
    FastDivisor down, across;
    WindowAxis y, x;
} TileRun;

typedef struct {
    PointMatrices points;
    ImageStrides weights;
} WinogradWeightsArgs;

typedef struct {
    PointMatrices points;
    TileRun tiles;
    ImageStrides src;
} WinogradInputArgs;

typedef struct {
    PointMatrices points;
    TileRun tiles;
    ImageStrides residual, dst;
    unsigned bias_stride;
    int has_bias, has_residual;
    OutputStageArgs stage;
} WinogradOutputArgs;

END_SHARED
