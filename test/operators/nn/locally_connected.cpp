#include "reference/window.hpp"
#include "support/suite.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/locally_connected.hpp>

namespace cleat::test::locally_connected_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<LocallyConnectedOptions>();
    const HostTensor &src = problem[Slot::src], &weights = problem[Slot::weights];
    const HostTensor* const bias = problem.find(Slot::bias);
    const Conv2dOptions sliding{.strides = options.strides, .pads = options.pads};
    const Window rows{sliding, 0, src.shape[2], weights.shape[3]}, columns{sliding, 1, src.shape[3], weights.shape[4]};

    const auto element = [&](const Dims& index) {
        const std::int64_t n = index[0], output = index[1], pixel = index[2] * columns.outputs() + index[3];
        Sum sum{problem.products(Slot::src, Math::f32)};
        for_each_index({src.shape[1], rows.kernel, columns.kernel}, [&](const Dims& tap) {
            const std::int64_t y = rows.at(index[2], tap[1]), x = columns.at(index[3], tap[2]);
            if (rows.inside(y) && columns.inside(x))
                sum.add_product(src(n, tap[0], y, x) * weights(pixel, output, tap[0], tap[1], tap[2]));
        });
        if (bias)
            sum.add((*bias)(pixel, output));
        return sum.total();
    };
    const Dims shape{src.shape[0], weights.shape[1], rows.outputs(), columns.outputs()};
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const std::int64_t batch = draw.size(draw.pick({1, 4, 24})), inputs = draw.size(16), outputs = draw.size(24);
    Conv2dOptions sliding;
    Dims src{batch, inputs}, weights{1, outputs, inputs};
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t kernel = draw.pick({1, 2, 3, 3});
        sliding.strides[axis] = draw.between(1, 3);
        sliding.pads[axis] = draw.between(0, kernel - 1);
        sliding.pads[axis + 2] = draw.between(0, kernel - 1);
        src.push_back(kernel + draw.between(0, 4));
        weights.push_back(kernel);
        weights[0] *= Window{sliding, axis, src.back(), kernel}.outputs();
    }
    const std::string bias = draw.chance(0.6) ? fmt::format("bias={}[{},{}]", type, weights[0], outputs) : "";
    return fmt::format("src={0}[{1}]{2} weights={0}[{3}] strides={4} pads={5} {6}", type, commas(src),
                       draw.pick({"", ":last"}), commas(weights), commas(sliding.strides), commas(sliding.pads), bias);
}

const RegisteredSuite suite{{
    .name = "locally_connected",
    .reference = reference,
    .contract = {"src=f32[2,3,4,3] weights=f32[6,5,3,3,2] bias=f32[6,5] strides=2,1 pads=1,0,1,1"},
    .edges =
        {
            "src=f32[1,1,2,3]:is[1,2,3,4,5,6] weights=f32[4,1,1,1,2]:is[1,0,0,1,1,1,2,-1] "
            "bias=f32[4,1]:is[10,20,30,40] "
            "dst=f32[1,1,2,2]:is[11,23,39,44]",
            "src=f32[1,3,5,5]:is[1] weights=f32[9,2,3,3,3]:is[1] bias=f32[9,2]:is[0] dst=f32[1,2,3,3]:is[27]",
            "src=f32[0,3,4,4] weights=f32[4,2,3,3,3]",
            "src=f32[1,3,4,4] weights=f32[4,0,3,3,3]",
            "src=f32[1,3,1,1] weights=f32[49,5,3,3,3] bias=f32[49,5] pads=4,4,4,4",
            "src=f32[37,5,4,5] weights=f32[6,131,5,3,3] bias=f32[6,131]",
        },
    .features =
        {
            "src=f32[1,0,4,4] weights=f32[4,3,0,3,3] bias=f32[4,3]",
            "src=f32[1,1,1,1] weights=f32[1,1,1,1,1] bias=f32[1,1]",
            "src=f32[3,1,1,759] weights=f32[757,3,1,1,3] bias=f32[757,3]",
            "src=f32[1,115,3,4] weights=f32[2,5,115,3,3] bias=f32[2,5]", // Deep enough to be split.
            "src=f16[4,8,6,6]:last weights=f16[9,16,8,3,3]:const strides=2,2 pads=1,1,1,1",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2] strides=1,-4", "strides"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2] strides=0,1", "strides"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2] strides=1", "strides"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2] pads=-1,0,1,0", "pads"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2] pads=0,0", "pads"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2] pads=0,0,0,9223372036854775807", "pads"},
            {"src=f32[3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,2,2]", "src"},
            {"src=u8[1,3,4,4] weights=u8[4,2,3,3,3] dst=u8[1,2,2,2]", "src"},
            {"src=f32[1,3,2,4] weights=f32[0,2,3,3,3] dst=f32[1,2,0,2]", "src"},
            {"src=f32[1,3,4,4] weights=f32[2,3,3,3] dst=f32[1,2,2,2]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[5,2,3,3,3] dst=f32[1,2,2,2]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[4,2,4,3,3] dst=f32[1,2,2,2]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[10,2,3,0,3] dst=f32[1,2,5,2]", "weights"},
            {"src=f32[1,3,4,4] weights=f16[4,2,3,3,3] dst=f32[1,2,2,2]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] bias=f32[2] dst=f32[1,2,2,2]", "bias"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] bias=f16[4,2] dst=f32[1,2,2,2]", "bias"},
            {"src=f32[1,3,4,4] weights=f32[4,2,3,3,3] dst=f32[1,2,4,4]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::locally_connected_test
