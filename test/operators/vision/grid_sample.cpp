#include "reference/interpolation.hpp"
#include "support/suite.hpp"

#include <cleat/vision/grid_sample.hpp>

#include <algorithm>

namespace cleat::test::grid_sample_test {
namespace {

/// -1 in a padding of zeros.
std::int64_t padded(std::int64_t index, std::int64_t size, const GridSampleOptions& options) {
    const std::int64_t doubled = options.align_corners ? 0 : 1;
    while (options.padding_mode == GridPadding::reflection && size > 1 && (index < 0 || index >= size))
        index = index < 0 ? -index - doubled : 2 * (size - 1) + doubled - index;
    const std::int64_t nearest = std::clamp<std::int64_t>(index, 0, size - 1);
    return options.padding_mode == GridPadding::zeros && nearest != index ? -1 : nearest;
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<GridSampleOptions>();
    const HostTensor &src = problem[Slot::src], &grid = problem[GridSample::grid];
    const std::int64_t axes = grid.shape.back();
    const bool is_cubic = options.mode == ResizeMode::cubic, is_nearest = options.mode == ResizeMode::nearest;
    Dims shape{grid.shape.begin(), grid.shape.end() - 1};
    shape.insert(shape.begin() + 1, src.shape[1]);
    const auto element = [&](const Dims& out) {
        Dims place = out;
        place.erase(place.begin() + 1);
        place.push_back(0);
        Sum sum;
        bool is_a_tie = false;
        for_each_index(Dims(axes, is_nearest ? 1
                                  : is_cubic ? 4
                                             : 2),
                       [&](const Dims& tap) {
                           Dims in = out;
                           Real weight = 1;
                           for (std::int64_t axis = 0; axis < axes; ++axis) {
                               const auto size = static_cast<double>(src.shape[2 + axis]);
                               const Real from_start = Real{(&grid[place])[axes - 1 - axis]} + 1;
                               const Real x = options.align_corners ? from_start * 0.5 * (size - 1)
                                                                    : (from_start * size - 1) * 0.5;
                               const double index =
                                   is_nearest
                                       ? std::nearbyint(x.value)
                                       : std::floor(x.value) + static_cast<double>(tap[axis] - (is_cubic ? 1 : 0));
                               is_a_tie |= is_nearest && exactly(std::nearbyint, x).error > 0;
                               weight = is_nearest ? 1 : weight * tap_weight(is_cubic, x - index);
                               in[2 + axis] = padded(std::llrint(index), src.shape[2 + axis], options);
                           }
                           sum.add(std::ranges::count(in, -1) > 0 ? 0 : weight * src[in]);
                       });
        return is_a_tie ? unspecified : sum.total();
    };
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const std::size_t axes = draw.pick({1, 2, 2, 3});
    const std::array paddings{"zeros", "border", "reflection"};
    return fmt::format("src=f32[2,{},{}] grid=f32[2,{},{}]:in[-4,4] mode={} padding_mode={} align_corners={}",
                       draw.size(5), commas(draw.shape(axes, 90)), commas(draw.shape(axes, 90)), axes,
                       draw.pick({"nearest", "linear", "cubic"}), paddings.at(draw.between(0, 2)), draw.between(0, 1));
}

const RegisteredSuite suite{{
    .name = "grid_sample",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[2,3,4,5] grid=f32[2,3,2,2]:in[-1.5,1.5]"},
    .edges =
        {
            "src=f32[1,1,2,2]:is[0,1,2,3] grid=f32[1,1,3,2]:is[1,-1,0,0,3,0] align_corners=1 "
            "dst=f32[1,1,1,3]:is[1,1.5,0]",
            "src=f32[1,1,2,2]:is[0,1,2,3] grid=f32[1,1,2,2]:is[1e9,-1e9,-9,9] padding_mode=border "
            "dst=f32[1,1,1,2]:is[1,2]",
            "src=f32[1,2,1,3] grid=f32[1,9,9,2]:in[-30,30] padding_mode=reflection align_corners=1",
            "src=f32[1,2,2,3] grid=f32[1,0,9,2]",
            "src=f32[2,19,3,4] grid=f32[2,3,2,2]",
            "src=f32[2,19,3,4]:last grid=f32[2,3,2,2] dst=f32[2,19,3,2]:last",
        },
    .features = {"src=f16[1,2,3,4] grid=f16[1,9,9,2]:in[-5,5] padding_mode=reflection mode=cubic",
                 "src=f32[1,2,3,4,2] grid=f32[1,4,4,4,3] mode=nearest"},
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[1,2] grid=f32[1,2] dst=f32[1,2]", "src"},
            {"src=f32[1,2,3,3] grid=f32[1,2,2,3] dst=f32[1,2,2,2]", "grid"},
            {"src=f32[1,2,0,3] grid=f32[1,2,2,2] dst=f32[1,2,2,2]", "src"},
        },
}};

} // namespace
} // namespace cleat::test::grid_sample_test
