// Nodes that sample a tensor between its elements.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/resize.hpp>
#include <cleat/vision/grid_sample.hpp>
#include <cleat/vision/roi_align.hpp>

#include <algorithm>
#include <cmath>

namespace cleat::onnx {
namespace {

ResizeMode interpolation_of(Lowering& node, std::string_view otherwise) {
    using enum ResizeMode;
    return choice<ResizeMode>(
        node.word("mode", otherwise),
        {{"nearest", nearest}, {"linear", linear}, {"bilinear", linear}, {"cubic", cubic}, {"bicubic", cubic}});
}

std::vector<float> floats_of(Lowering& node, std::size_t input) {
    const std::vector<double> reals = node.reals(input, 1);
    return {reals.begin(), reals.end()};
}

/// Before opset 11, as in Upsample, there was one way to place the pixels.
void resize(Lowering& node) {
    using enum CoordinateMode;
    using enum NearestMode;
    using enum AspectPolicy;
    const bool is_old = node.version() < 11;
    const Value x = node.input(0);
    const std::size_t scales_input = is_old ? 1 : 2;
    ResizeOptions options{
        .mode = interpolation_of(node, "nearest"),
        .scales = node.attribute<std::vector<float>>("scales").value_or(floats_of(node, scales_input)),
        .sizes = node.integers(3, ones),
        .axes = node.attribute<Dims>("axes").value_or(counting(x.info.rank())),
        .coordinate_transformation_mode =
            choice<CoordinateMode>(node.word("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel"),
                                   {{"half_pixel", half_pixel},
                                    {"half_pixel_symmetric", half_pixel_symmetric},
                                    {"pytorch_half_pixel", pytorch_half_pixel},
                                    {"align_corners", align_corners},
                                    {"asymmetric", asymmetric},
                                    {"tf_crop_and_resize", tf_crop_and_resize}}),
        .nearest_mode = choice<NearestMode>(node.word("nearest_mode", is_old ? "floor" : "round_prefer_floor"),
                                            {{"round_prefer_floor", round_prefer_floor},
                                             {"round_prefer_ceil", round_prefer_ceil},
                                             {"floor", floor},
                                             {"ceil", ceil}}),
        .f32_coordinates = true,
        .keep_aspect_ratio_policy =
            choice<AspectPolicy>(node.word("keep_aspect_ratio_policy", "stretch"),
                                 {{"stretch", stretch}, {"not_larger", not_larger}, {"not_smaller", not_smaller}}),
        .antialias = node.flag("antialias"),
        .exclude_outside = node.flag("exclude_outside"),
        .cubic_coeff_a = node.real("cubic_coeff_a", -0.75F),
        .extrapolation_value = node.real("extrapolation_value", 0),
    };
    if (options.coordinate_transformation_mode == tf_crop_and_resize) {
        node.require_given(1);
        options.roi = floats_of(node, 1);
    }
    // For other scales than whole ones, runtimes differ over these two.
    const bool is_disputed =
        options.coordinate_transformation_mode == align_corners || (is_old && options.mode == ResizeMode::nearest);
    const bool may_vary =
        !options.scales.empty() && node.has_input(scales_input) && !node.input(scales_input).info.constant;
    if (is_disputed && (may_vary || std::ranges::any_of(options.scales, [](float s) { return s != std::floor(s); })))
        refuse("in this mode, scales must be whole numbers and initializers");
    if (options.mode != ResizeMode::nearest && !is_real(x.info.type))
        refuse("ONNX does not say how to round interpolated integers");
    node.output(node.call<Resize>({{Slot::src, x}}, options));
}

void grid_sample(Lowering& node) {
    using enum GridPadding;
    const auto padding = choice<GridPadding>(node.word("padding_mode", "zeros"),
                                             {{"zeros", zeros}, {"border", border}, {"reflection", reflection}});
    node.output(node.call<GridSample>({{Slot::src, node.input(0)}, {GridSample::grid, node.input(1)}},
                                      {interpolation_of(node, "linear"), padding, node.flag("align_corners")}));
}

void roi_align(Lowering& node) {
    const Value x = node.input(0, {-1, -1, -1, -1}), rois = node.input(1, {-1, 4});
    const auto is_picture = [&](std::int64_t index) { return index >= 0 && index < x.info.shape[0]; };
    const std::string placing =
        node.word("coordinate_transformation_mode", node.version() < 16 ? "output_half_pixel" : "half_pixel");
    node.output(node.call<RoiAlign>(
        {{Slot::src, x},
         {RoiAlign::rois, rois},
         node.checked(Slot::indices, node.input(2, {rois.info.shape[0]}), is_picture)},
        {.mode = choice<PoolKind>(node.word("mode", "avg"), {{"avg", PoolKind::avg}, {"max", PoolKind::max}}),
         .output_height = node.integer("output_height", 1),
         .output_width = node.integer("output_width", 1),
         .sampling_ratio = node.integer("sampling_ratio", 0),
         .spatial_scale = node.real("spatial_scale", 1),
         .aligned = choice<bool>(placing, {{"half_pixel", true}, {"output_half_pixel", false}})}));
}

} // namespace

Rules sampling_rules() {
    return {{"GridSample", grid_sample}, {"Resize", resize}, {"RoiAlign", roi_align}, {"Upsample", resize}};
}

} // namespace cleat::onnx
