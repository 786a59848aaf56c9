#include <cleat/vision/grid_sample.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/interpolate.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Operands infer_grid_sample(const Operands& operands, const GridSampleOptions& options) {
    checked_choice("mode", options.mode);
    checked_choice("padding_mode", options.padding_mode);
    const TensorInfo& src = operands.at(Slot::src);
    if (src.rank() < 3 || src.rank() > 5)
        refuse("src must have a batch, channels and 1 to 3 more axes, got {}", to_string(src.shape));
    for (std::size_t axis = 2; axis < src.rank(); ++axis)
        check_range("each side of src", src.shape[axis], 1, longest_filtered_axis);
    Dims shape = with_rank(operands, GridSample::grid, src.rank(), "[N,O...,A]").shape;
    shape.front() = src.shape[0];
    shape.back() = std::ssize(shape) - 2;
    check_shape(operands, GridSample::grid, shape);
    shape.pop_back();
    shape.insert(shape.begin() + 1, src.shape[1]);
    return {{Slot::dst, dense_like(src, shape, float_output(operands, Slot::src))}};
}

void build_grid_sample(Builder& builder, const GridSampleOptions& options) { launch_grid_sample(builder, options); }

} // namespace

const Declaration& GridSample::declaration() {
    static const Defined<Options> grid_sample{{
        .name = "grid_sample",
        .summary = "Interpolates at the places that a grid lists",
        .types = any_floats,
        .limits = "A is 1 to 3. The padding applies to each tap. A NaN lies before the start.",
        .inputs = {{Slot::src, "[N,C,S...], with A axes S"},
                   {grid, "[N,O...,A]: from -1 to 1, with the last axis first"}},
        .outputs = {{Slot::dst, "[N,C,O...]"}},
        .options = {{"mode", &Options::mode, "nearest rounds ties to even"},
                    {"padding_mode", &Options::padding_mode, "what lies outside src"},
                    {"align_corners", &Options::align_corners,
                     "-1 and 1 are the centres of the outer pixels, and not their edges"}},
        .infer = infer_grid_sample,
        .build = build_grid_sample,
    }};
    return grid_sample;
}

} // namespace cleat
