#include <cleat/vision/image_gradient.hpp>

#include "helpers/declaration/definition.hpp"
#include "kernels/vision/gradient.hpp"
#include "operators/picture.hpp"

namespace cleat {

namespace detail {

inline constexpr auto gradient_names = std::to_array<std::string_view>({"derivative", "scharr"});

template <>
inline constexpr std::span<const std::string_view> choice_names<GradientKind> = gradient_names;

} // namespace detail

using namespace detail;

namespace {

Operands infer_image_gradient(const Operands& operands, const ImageGradientOptions& options) {
    const TensorInfo plane{picture_shape(operands, Slot::src), DataType::s16};
    checked_choice("kind", options.kind);
    check_border(options.border, options.border_value);
    return {{ImageGradient::gx, plane}, {ImageGradient::gy, plane}};
}

void build_image_gradient(Builder& builder, const ImageGradientOptions& options) {
    launch_gradient(builder, {builder.operand(Slot::src), options.border, options.border_value},
                    builder.operand(ImageGradient::gx), builder.operand(ImageGradient::gy),
                    {OptionText<GradientKind>::print(options.kind)});
}

} // namespace

const Declaration& ImageGradient::declaration() {
    static const Defined<Options> image_gradient{{
        .name = "image_gradient",
        .summary = "A picture's gradient along x, y or both",
        .types = "src is u8; gx and gy are s16.",
        .limits = picture_limit,
        .inputs = {{Slot::src, "[H,W]"}},
        .outputs = {{gx, "[H,W]: the pixel to the right minus the one to the left", optional},
                    {gy, "[H,W]: the pixel below minus the one above", optional}},
        .options = {{"kind", &Options::kind, "scharr sums the differences across, with the weights 3, 10, 3"},
                    {"border", &Options::border, border_help},
                    {"border_value", &Options::border_value, border_value_help}},
        .infer = infer_image_gradient,
        .build = build_image_gradient,
    }};
    return image_gradient;
}

} // namespace cleat
