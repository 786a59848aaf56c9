#include "kernels/vision/hog_features.hpp"

#include "cl_kernels/args/hog.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/vision/gradient.hpp"

namespace cleat::detail {
namespace {

static_assert(HOG_MAX_BLOCK == HogLimits::max_block);

HogAxis device_axis(const BlockAxis& axis, std::int64_t size) {
    return {to_int(axis.cell), to_int(axis.block), to_int(axis.stride), to_int(axis.cells()),
            to_int(axis.blocks_in(size))};
}

BlockAxis lone_cells(const BlockAxis& axis) { return {axis.cell, axis.cell, axis.cell}; }

} // namespace

TensorInfo planar_descriptor(Dims shape) { return dense(std::move(shape), DataType::f32, {0, 2, 1}); }

HogFeatures::HogFeatures(Builder& builder, const View& picture, const HogMethod& method)
    : builder_{builder}, method_{method},
      magnitude_{builder.scratch({picture.info.shape, DataType::f32})}, phase_{builder.scratch(magnitude_.info)} {
    const bool by_cell = method.voting == HogVoting::cell;
    launch_gradient(builder, {picture}, magnitude_, phase_,
                    {by_cell ? "cell" : "dalal_triggs", method.signed_phase, method.gamma && !by_cell});
}

const View& HogFeatures::histograms(const BlockGeometry& geometry) {
    View& histograms = histograms_[geometry];
    if (histograms)
        return histograms;

    const KernelConfig config = team_config(builder_, 256, 1);
    const HogAxis y = device_axis(geometry.y, magnitude_.info.shape[0]);
    const HogAxis x = device_axis(geometry.x, magnitude_.info.shape[1]);
    histograms = builder_.scratch({{y.blocks, y.cells, geometry.bins, x.cells, x.blocks}, DataType::f32});

    // Every bin has a row of the span in local memory.
    const std::int64_t span = geometry.bins <= HogLimits::max_bins / 2 ? 2 * HOG_MAX_BLOCK : HOG_MAX_BLOCK;
    const std::int64_t blocks_per_span = geometry.x.blocks_in(span);
    const std::int64_t spans = ceil_div<std::int64_t>(x.blocks, blocks_per_span);
    const float sigma = static_cast<float>(y.block + x.block) / 8;
    const HogCellsArgs args{y,
                            x,
                            rows_of(magnitude_, config),
                            to_int(magnitude_.info.shape[1]),
                            to_int(blocks_per_span),
                            fast_divisor(spans),
                            -1 / (2 * sigma * sigma)};
    builder_.launch(config.program("vision/hog_cells.cl")
                        .define("DALAL_TRIGGS", method_.voting == HogVoting::dalal_triggs ? 1 : 0)
                        .define("BINS", geometry.bins)
                        .define("SPAN", span),
                    {"hog_cells", spans * y.blocks * y.cells, {magnitude_, phase_}, {histograms}}, args);
    return histograms;
}

void HogFeatures::describe(const BlockGeometry& geometry, const View& dst) {
    const auto& [y, x, bins] = geometry;
    // [BY, BX, the outer cell, the inner cell, bin]
    View cells;
    if (method_.voting == HogVoting::dalal_triggs) {
        cells = histograms(geometry);
        cells.info = select_axes(cells.info, {0, 4, 3, 1, 2});
    } else {
        cells = histograms({lone_cells(y), lone_cells(x), bins});
        const Dims strides = cells.info.strides;
        cells = cells.restrided({dst.info.shape[0], dst.info.shape[1], y.cells(), x.cells(), bins},
                                {y.stride / y.cell * strides[0], x.stride / x.cell, strides[0], 1, strides[2]});
    }

    const KernelConfig config = pixel_config(builder_, 1);
    const auto& [sizes, strides] = std::tie(cells.info.shape, cells.info.strides);
    const HogBlocksArgs args{vector_grid(sizes[0], sizes[1], config),
                             rows_of(cells, config),
                             rows_of(dst, config),
                             {to_int(sizes[2]), to_int(sizes[3]), to_int(sizes[4])},
                             {to_uint(strides[2]), to_uint(strides[3]), to_uint(strides[4])},
                             to_uint(dst.info.strides[2]),
                             static_cast<int>(method_.norm),
                             method_.clip};
    // A GPU's work-item is slow alone.
    const bool shared = !config.cpu && geometry.values() > 4096;
    builder_.launch(config.program("vision/hog_blocks.cl").define("SHARED", shared ? 1 : 0),
                    {"hog_blocks", shared ? args.blocks.count : config.groups_for(args.blocks.count), {cells}, {dst}},
                    args);
}

const View& HogFeatures::descriptor(const BlockGeometry& geometry) {
    View& descriptor = descriptors_[geometry];
    if (!descriptor) {
        descriptor = builder_.scratch(planar_descriptor(geometry.descriptor_shape(magnitude_.info.shape)));
        describe(geometry, descriptor);
    }
    return descriptor;
}

} // namespace cleat::detail
