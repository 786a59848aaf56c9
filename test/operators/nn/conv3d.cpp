#include "reference/activation.hpp"
#include "support/suite.hpp"

#include <cleat/nn/conv3d.hpp>

namespace cleat::test::conv3d_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<Conv3dOptions>();
    const HostTensor &src = problem[Slot::src], &weights = problem[Slot::weights], *bias = problem.find(Slot::bias);
    Dims shape{src.shape[0], weights.shape[0]};
    for (std::size_t axis = 0; axis < 3; ++axis)
        shape.push_back((src.shape[2 + axis] + options.pads[axis] + options.pads[3 + axis] -
                         (weights.shape[2 + axis] - 1) * options.dilations[axis] - 1) /
                            options.strides[axis] +
                        1);
    const auto element = [&](const Dims& out) {
        Sum sum{problem.products(Slot::src, options.math)};
        Dims in = out;
        for_each_index({weights.shape.begin() + 1, weights.shape.end()}, [&](const Dims& tap) {
            in[1] = out[1] / (shape[1] / options.group) * weights.shape[1] + tap[0];
            for (std::size_t axis = 0; axis < 3; ++axis) {
                in[2 + axis] = out[2 + axis] * options.strides[axis] + tap[1 + axis] * options.dilations[axis] -
                               options.pads[axis];
                if (in[2 + axis] < 0 || in[2 + axis] >= src.shape[2 + axis])
                    return;
            }
            sum.add_product(src[in] * weights(out[1], tap[0], tap[1], tap[2], tap[3]));
        });
        sum.add(bias != nullptr ? (*bias)(out[1]) : 0);
        return activate(options.activation, sum.total());
    };
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const std::int64_t group = draw.pick({1, 2}), channels = draw.size(8);
    const auto two = [&] { return draw.between(1, 2); };
    return fmt::format("src={0}[{1}] weights={0}[{2}] group={3} strides={4} dilations={5} pads={6}", draw.float_type(),
                       commas({two(), group * channels, draw.between(5, 7), 5, 6}),
                       commas({group * draw.size(8), channels, draw.pick({1, 3}), 2, 3}), group, commas({two(), 1, 2}),
                       commas({two(), 1, 1}), commas({two(), 0, 1, two() - 1, 1, 1}));
}

const RegisteredSuite suite{{
    .name = "conv3d",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[2,4,3,3,4] weights=f32[6,2,2,2,2] bias=f32[6] group=2 pads=1,0,1,0,1,0 activation=relu"},
    .edges =
        {
            "src=f32[1,1,3,1,1]:is[1,2,3] weights=f32[1,1,2,1,1]:is[1,10] dst=f32[1,1,2,1,1]:is[21,32]",
            "src=f32[1,3,4,8,8] weights=f32[5,3,2,4,4]:const strides=2,4,4",
            "src=f32[0,2,3,3,3] weights=f32[2,2,1,1,1]",
            "src=f32[1,2,0,1,1] weights=f32[2,2,1,1,1] bias=f32[2] pads=1,0,0,1,0,0",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[1,2,3,3] weights=f32[2,2,1,1,1] dst=f32[1,2,3,3]", "src"},
            {"src=f32[1,2,3,3,3] weights=f32[2,2,4,1,1] dst=f32[1,2,1,3,3]", "depth"},
            {"src=f32[1,2,3,3,3] weights=f32[2,2,1,1,1] dst=f32[1,2,3,3,3] strides=1,1", "strides"},
            {"src=u8[1,2,3,3,3] weights=u8[2,2,1,1,1] dst=s32[1,2,3,3,3]", "src"},
        },
}};

} // namespace
} // namespace cleat::test::conv3d_test
