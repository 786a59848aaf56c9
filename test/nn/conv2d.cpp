#include "reference/activation.hpp"
#include "reference/window.hpp"
#include "support/suite.hpp"

#include <cleat/nn/conv2d.hpp>

namespace cleat::test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<Conv2dOptions>();
    const HostTensor &src = problem[Slot::src], &weights = problem[Slot::weights];
    const HostTensor *const bias = problem.find(Slot::bias), *const residual = problem.find(Slot::residual);
    const Window rows{options, 0, src.shape[2], weights.shape[2]}, columns{options, 1, src.shape[3], weights.shape[3]};
    const std::int64_t group_inputs = weights.shape[1], group_outputs = weights.shape[0] / options.group;

    const auto element = [&](const Dims& index) {
        const std::int64_t n = index[0], output = index[1], first_input = output / group_outputs * group_inputs;
        Sum sum;
        for (std::int64_t i = 0; i < rows.kernel; ++i)
            for (std::int64_t j = 0; j < columns.kernel; ++j) {
                const std::int64_t y = rows.at(index[2], i), x = columns.at(index[3], j);
                if (rows.inside(y) && columns.inside(x))
                    for (std::int64_t c = 0; c < group_inputs; ++c)
                        sum.add(src(n, first_input + c, y, x) * weights(output, c, i, j));
            }
        if (bias)
            sum.add((*bias)(output));
        if (residual)
            sum.add((*residual)[index]);
        return activate(options.activation, sum.total());
    };
    const Dims shape{src.shape[0], weights.shape[0], rows.outputs(), columns.outputs()};
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const char* const layout = draw.chance(0.7) ? ":last" : "";
    const bool depthwise = draw.chance(0.25), tiny = draw.chance(0.2);
    const std::int64_t group = depthwise ? draw.size(48) : draw.pick({1, 1, 1, 2, 3});
    const std::int64_t inputs = depthwise ? 1 : draw.size(tiny ? 300 : 40);
    const std::int64_t outputs = group * (depthwise ? draw.pick({1, 1, 1, 2}) : draw.size(140 / group));

    Conv2dOptions options;
    Dims src{tiny ? 1 : draw.between(1, 3), group * inputs}, weights{outputs, inputs}, dst{src[0], outputs};
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t kernel = draw.pick({1, 1, 2, 3, 3, 3, 5, 7});
        options.strides[axis] = draw.pick({1, 1, 2, 3});
        options.dilations[axis] = draw.pick({1, 1, 1, 2});
        const std::int64_t reach = (kernel - 1) * options.dilations[axis] + 1;
        options.pads[axis] = draw.between(0, (reach + 1) / 2);
        options.pads[axis + 2] = draw.between(0, reach / 2);
        const std::int64_t smallest = std::max<std::int64_t>(reach - options.pads[axis] - options.pads[axis + 2], 1);
        src.push_back(smallest + draw.between(0, tiny ? 1 : 14));
        weights.push_back(kernel);
        dst.push_back(Window{options, axis, src.back(), kernel}.outputs());
    }

    std::string text = fmt::format("src={0}[{1}]{2} weights={0}[{3}]", type, commas(src), layout, commas(weights));
    text += fmt::format("{} group={} strides={} pads={} dilations={}", draw.pick({"", ":last"}), group,
                        commas(options.strides), commas(options.pads), commas(options.dilations));
    if (draw.chance(0.6))
        text += fmt::format(" bias={}[{}]", type, outputs);
    if (draw.chance(0.4))
        text += fmt::format(" residual={}[{}]{}", type, commas(dst), layout);
    return text + draw.pick({"", "", " activation=relu", " activation=relu6", " activation=hard_swish"});
}

const RegisteredSuite suite{{
    .name = "conv2d",
    .reference = reference,
    .contract =
        {
            "src=f32[2,3,5,4] weights=f32[7,3,3,2] bias=f32[7] residual=f32[2,7,3,4] strides=2,1 pads=1,0,1,1",
            "src=f32[1,8,2,2]:last weights=f32[16,8,3,3] residual=f32[1,16,2,2]:last pads=1,1,1,1 activation=relu",
            "src=f32[1,5,4,7]:last weights=f32[5,1,3,3] bias=f32[5] residual=f32[1,5,4,7]:last group=5 pads=1,1,1,1",
        },
    .edges =
        {
            "src=f32[1,3,5,5]:is[1] weights=f32[2,3,3,3]:is[1] dst=f32[1,2,3,3]:is[27]",
            "src=f32[0,3,5,5] weights=f32[2,3,3,3]",
            "src=f32[1,3,5,5] weights=f32[0,3,3,3]",
            "src=f32[1,0,5,5] weights=f32[3,0,3,3] bias=f32[3]",
            "src=f32[1,1,1,1] weights=f32[1,1,1,1]",
            "src=f32[1,3,1,1] weights=f32[5,3,3,3] bias=f32[5] pads=4,4,4,4",
            "src=f32[1,3,1,757] weights=f32[5,3,1,3] strides=1,3",
            "src=f32[2,3,29,31]:last weights=f32[64,3,7,7]:const bias=f32[64] strides=2,2 pads=3,3,3,3 activation=relu",
            "src=f32[1,5,3,43] weights=f32[129,5,3,3] pads=1,1,1,1",
            "src=f32[2,6,11,13] weights=f32[9,2,2,3] group=3 dilations=3,2 pads=0,3,2,1 strides=1,2",
            "src=f32[3,32,9,10]:last weights=f32[136,32,1,1]:const bias=f32[136] residual=f32[3,136,9,10]:last",
            "src=f32[2,16,9,9]:last weights=f32[24,16,1,1]:last strides=2,2",
            "src=f32[2,16,12,11]:last weights=f32[72,8,3,3]:const group=2 pads=1,1,1,1",
            // Deep enough to be split.
            "src=f32[1,256,2,2]:last weights=f32[40,256,3,3]:const bias=f32[40] residual=f32[1,40,2,2]:last "
            "pads=1,1,1,1 activation=relu",
            "src=f16[2,16,9,9]:last weights=f16[24,16,3,3]:const bias=f16[24] residual=f16[2,24,7,7]:last",
            "src=f16[1,16,3,3]:last weights=f16[24,16,3,3]:const bias=f16[24]",
            "src=f32[2,32,17,19]:last weights=f32[32,1,3,3]:const bias=f32[32] group=32 pads=1,1,1,1 activation=relu6",
            "src=f16[2,24,13,12]:last weights=f16[24,1,5,5] group=24 strides=2,2 pads=2,1,1,2",
            "src=f32[2,7,9,33] weights=f32[7,1,3,2] group=7 dilations=2,3",
            "src=f32[1,3,6,6] weights=f32[6,1,3,3] bias=f32[6] group=3",
        },
    .features = {"src=f32[1,3,6,6] weights=f32[5,3,3,3] bias=f32[5] activation=leaky_relu,0.2"},
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3]", "src"},
            {"src=u8[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3]", "src"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3] dst=f32[1,2,3,3]", "weights"},
            {"src=f32[1,3,5,5] weights=f32[2,4,3,3] dst=f32[1,2,3,3]", "weights"},
            {"src=f32[1,3,5,5] weights=f16[2,3,3,3] dst=f32[1,2,3,3]", "weights"},
            {"src=f32[1,3,5,5] weights=f32[2,3,0,3] dst=f32[1,2,6,3]", "weights"},
            {"src=f32[1,3,2,5] weights=f32[2,3,3,3] dst=f32[1,2,0,3]", "src"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] bias=f32[3] dst=f32[1,2,3,3]", "bias"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] residual=f32[1,2,5,5] dst=f32[1,2,3,3]", "residual"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,5,5]", "dst"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] strides=0,1", "strides"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] strides=1,-4", "strides"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] strides=1,1,1", "strides"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] dilations=0,1", "dilations"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] dilations=1,4611686018427387904", "dilations"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] pads=-1,0,1,0", "pads"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] pads=0,0,0", "pads"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] pads=0,0,0,9223372036854775807", "pads"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3] group=0", "group"},
            {"src=f32[1,3,5,5] weights=f32[2,1,3,3] dst=f32[1,2,3,3] group=3", "group"},
        },
}};

} // namespace
} // namespace cleat::test
