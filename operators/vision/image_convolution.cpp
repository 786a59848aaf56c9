#include <cleat/vision/image_convolution.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/vision/image_convolution.hpp"
#include "operators/picture.hpp"

#include <cmath>
#include <numeric>

namespace cleat {

using namespace detail;

namespace {

static_assert(FILTER_MAX_SIDE == ImageConvolution::max_side);

Filter checked_filter(const ImageConvolutionOptions& options) {
    const auto count = std::ssize(options.matrix);
    const std::int64_t side = std::llround(std::sqrt(count));
    if (options.matrix_shape.empty() && (side * side != count || side % 2 == 0 || side > ImageConvolution::max_side))
        refuse("with no matrix_shape, matrix must have 1, 9, 25, 49 or 81 values, got {}", count);
    const Dims shape = checked_size("matrix_shape", options.matrix_shape.empty() ? Dims{side} : options.matrix_shape,
                                    ImageConvolution::max_side);
    if (shape[0] % 2 == 0 || shape[1] % 2 == 0)
        refuse("matrix_shape must be odd, got {}", to_string(shape));
    if (count != shape[0] * shape[1])
        refuse("matrix must have {} values for the matrix_shape {}, got {}", shape[0] * shape[1], to_string(shape),
               count);
    for (const std::int64_t value : options.matrix)
        check_range("each value of matrix", value, INT16_MIN, INT16_MAX);
    check_range("scale", options.scale, 0, INT32_MAX);

    const std::int64_t automatic =
        std::max<std::int64_t>(1, std::abs(std::reduce(options.matrix.begin(), options.matrix.end())));
    return {shape[0], shape[1], options.matrix, options.scale == 0 ? automatic : options.scale};
}

Operands infer_image_convolution(const Operands& operands, const ImageConvolutionOptions& options) {
    const Dims& shape = picture_shape(operands, Slot::src);
    checked_filter(options);
    check_border(options.border, options.border_value);
    const TensorInfo* dst = operands.find(Slot::dst);
    const DataType type = dst != nullptr ? dst->type : DataType::u8;
    if (type != DataType::u8 && type != DataType::s16)
        refuse("dst must have the type u8 or s16, got {}", to_string(type));
    return {{Slot::dst, {shape, type}}};
}

void build_image_convolution(Builder& builder, const ImageConvolutionOptions& options) {
    launch_filter(builder, {builder.operand(Slot::src), options.border, options.border_value},
                  builder.operand(Slot::dst), checked_filter(options));
}

} // namespace

const Declaration& ImageConvolution::declaration() {
    static const Defined<Options> image_convolution{{
        .name = "image_convolution",
        .summary = "Filters a picture with an integer matrix",
        .types = "src is u8. dst is u8, or s16 if its descriptor says so, and saturates.",
        .limits = picture_limit,
        .inputs = {{Slot::src, "[H,W]"}},
        .outputs = {{Slot::dst, "[H,W]"}},
        .options = {{"matrix", &Options::matrix, "row by row, not flipped; each in the range of s16"},
                    {"matrix_shape", &Options::matrix_shape,
                     "height, width, each odd and up to 9; if left out, a square"},
                    {"scale", &Options::scale,
                     "divides each sum, toward zero; 0 stands for max(1, |the matrix's sum|)"},
                    {"border", &Options::border, border_help},
                    {"border_value", &Options::border_value, border_value_help}},
        .infer = infer_image_convolution,
        .build = build_image_convolution,
    }};
    return image_convolution;
}

} // namespace cleat
