#include <cleat/vision/hog_descriptor.hpp>

#include "helpers/declaration/definition.hpp"
#include "operators/hog.hpp"

namespace cleat {

using namespace detail;

namespace {

BlockGeometry geometry_of(const HogDescriptorOptions& options) {
    return checked_blocks(options.voting, options.cell, options.block, options.block_stride, options.bins);
}

Operands infer_hog_descriptor(const Operands& operands, const HogDescriptorOptions& options) {
    checked_method(options);
    const Dims& picture = picture_shape(operands, Slot::src);
    const BlockGeometry geometry = geometry_of(options);
    check_blocks(geometry, picture);
    return {{Slot::dst, {geometry.descriptor_shape(picture), DataType::f32}}};
}

void build_hog_descriptor(Builder& builder, const HogDescriptorOptions& options) {
    HogFeatures{builder, builder.operand(Slot::src), checked_method(options)}.describe(geometry_of(options),
                                                                                       builder.operand(Slot::dst));
}

} // namespace

const Declaration& HogDescriptor::declaration() {
    static const Defined<Options> hog_descriptor{{
        .name = "hog_descriptor",
        .summary = "Histograms of oriented gradients, normalized by block",
        .types = "src is u8; dst is f32.",
        .workspace = "The gradient, 8 bytes a pixel, and the histograms of the cells.",
        .limits = "The border is reflect101. A picture smaller than a block has no blocks.",
        .inputs = {{Slot::src, "[H,W]"}},
        .outputs = {{Slot::dst, "[BY,BX,n]: (size - block) / block_stride + 1 blocks each way"}},
        .options = {{"voting", &Options::voting, hog_help::voting},
                    {"cell", &Options::cell, hog_help::cell},
                    {"block", &Options::block, hog_help::block},
                    {"block_stride", &Options::block_stride, hog_help::block_stride},
                    {"bins", &Options::bins, hog_help::bins},
                    {"norm", &Options::norm, hog_help::norm},
                    {"clip", &Options::clip, hog_help::clip},
                    {"gamma", &Options::gamma, hog_help::gamma},
                    {"signed_phase", &Options::signed_phase, hog_help::signed_phase}},
        .infer = infer_hog_descriptor,
        .build = build_hog_descriptor,
    }};
    return hog_descriptor;
}

} // namespace cleat
