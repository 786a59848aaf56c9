// Operators that read their input at other positions along some axes.
#pragma once

#include "cl_kernels/args/resample.h"
#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

struct MappedAxis {
    std::int64_t axis;
    /// Without `input` and `stride`, which come from the views.
    AxisMap map;
};

/// The elements of src lie `spacing` apart in dst, from `before` on.
MappedAxis padded_axis(std::int64_t axis, std::int64_t before, std::int64_t spacing = 1);

/// `src` and `dst` agree in size on all other axes. `mode` is one of cl_kernels/movement/resample.cl's, without its
/// prefix. `fill` is the real value of whatever is outside `src`.
void launch_resample(Builder& builder, View src, const View& dst, std::vector<MappedAxis> axes, const std::string& mode,
                     long double fill = 0);

void launch_gather(Builder& builder, const View& src, const View& indices, const View& dst, std::int64_t axis);

} // namespace cleat::detail
