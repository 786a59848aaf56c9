#pragma once

#include "resample.h"

BEGIN_SHARED

/// As ResizeMode and GridPadding have them.
enum { INTERPOLATE_NEAREST, INTERPOLATE_LINEAR, INTERPOLATE_CUBIC };
enum { PAD_ZEROS, PAD_BORDER, PAD_REFLECTION };

typedef struct {
    unsigned count;
    OffsetCalculator elements; ///< Over dst, the lines of src, and the positions along them.
    AxisMap map;
    unsigned outputs;
    int taps, mode, exclude_outside, crops;
    float scale, cubic_coeff_a; ///< The filter is 1 / scale times as wide as usual.
    float outside;
} AxisFilterArgs;

/// Those that one work-item of a CPU takes, all with the same taps. Its `elements` then have only the first.
typedef struct {
    int count;
    LaneStride src, dst;
} Channels;

typedef struct {
    unsigned count;
    OffsetCalculator elements; ///< Over dst, the channels of src, and the places in the grid.
    int sizes[3];              ///< Of src, with the last axis first.
    unsigned strides[3], grid_stride;
    int padding, align_corners;
    Channels channels;
} GridSampleArgs;

typedef struct {
    unsigned count;
    OffsetCalculator elements; ///< Over dst, the channels of src, the regions, and the bins.
    FastDivisor bin_columns;
    int bin_rows, pictures, height, width;
    ImageStrides src;
    unsigned roi_strides[2], index_stride;
    int sampling_ratio, aligned, takes_max;
    float spatial_scale;
    Channels channels;
} RoiAlignArgs;

END_SHARED
