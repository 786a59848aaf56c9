#include <cleat/vision/gaussian_pyramid.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/vision/shrink.hpp"
#include "operators/picture.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_gaussian_pyramid(const Operands& operands, const GaussianPyramidOptions& options) {
    Dims shape = picture_shape(operands, Slot::src);
    check_range("levels", options.levels, 1, GaussianPyramid::max_levels);
    check_border(options.border);
    Operands outputs;
    for (std::int64_t level = 0; level < options.levels; ++level, shape = pyr_down_shape(shape))
        outputs.add(Slot::dst[level], {shape, DataType::u8});
    for (const Operand& operand : operands)
        if (operand.slot != Slot::src && outputs.find(operand.slot) == nullptr)
            refuse("there is no {}, because levels is {}", operand.slot.name(), options.levels);
    return outputs;
}

void build_gaussian_pyramid(Builder& builder, const GaussianPyramidOptions& options) {
    launch_copy(builder, builder.operand(Slot::src), builder.operand(Slot::dst[0]));
    for (std::int64_t level = 1; level < options.levels; ++level)
        launch_pyr_down(builder, {builder.operand(Slot::dst[level - 1]), options.border},
                        builder.operand(Slot::dst[level]));
}

} // namespace

const Declaration& GaussianPyramid::declaration() {
    static const Defined<Options> gaussian_pyramid{{
        .name = "gaussian_pyramid",
        .summary = "A picture at ever half the size, as OpenCV's pyrDown makes it",
        .types = "u8.",
        .limits = picture_limit,
        .inputs = {{Slot::src, "[H,W]"}},
        .outputs = {{.slot = Slot::dst,
                     .help = "one for each level: a copy of src, then each side (side + 1) / 2 of the level before",
                     .numbered = true}},
        .options = {{"levels", &Options::levels, "up to 32"}, {"border", &Options::border, "the constant is 0"}},
        .infer = infer_gaussian_pyramid,
        .build = build_gaussian_pyramid,
    }};
    return gaussian_pyramid;
}

} // namespace cleat
