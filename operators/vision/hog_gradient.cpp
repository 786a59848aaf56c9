#include <cleat/vision/hog_gradient.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/vision/gradient.hpp"
#include "operators/picture.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_hog_gradient(const Operands& operands, const HogGradientOptions& options) {
    const Dims& shape = picture_shape(operands, Slot::src);
    check_border(options.border, options.border_value);
    return {{HogGradient::magnitude, {shape, DataType::s16}}, {HogGradient::phase, {shape, DataType::u8}}};
}

void build_hog_gradient(Builder& builder, const HogGradientOptions& options) {
    launch_gradient(builder, {builder.operand(Slot::src), options.border, options.border_value},
                    builder.operand(HogGradient::magnitude), builder.operand(HogGradient::phase),
                    {"polar", options.signed_phase});
}

} // namespace

const Declaration& HogGradient::declaration() {
    static const Defined<Options> hog_gradient{{
        .name = "hog_gradient",
        .summary = "image_gradient's derivative and then magnitude_phase, in one pass",
        .types = "src and phase are u8; magnitude is s16.",
        .limits = picture_limit,
        .inputs = {{Slot::src, "[H,W]"}},
        .outputs = {{magnitude, "[H,W]: the L2 norm, rounded"}, {phase, "[H,W]"}},
        .options = {{"signed_phase", &Options::signed_phase, "as for magnitude_phase"},
                    {"border", &Options::border, border_help},
                    {"border_value", &Options::border_value, border_value_help}},
        .infer = infer_hog_gradient,
        .build = build_hog_gradient,
    }};
    return hog_gradient;
}

} // namespace cleat
