#include "random/random_product.hpp"
#include "reference/quantized/output_stage.hpp"
#include "reference/winograd.hpp"

#include <cleat/nn/deconv2d.hpp>

namespace cleat::test::deconv2d_test {
namespace {

/// The output coordinate that one tap of the kernel carries an input to. `axis` is 0 for rows and 1 for columns.
std::int64_t target(const Deconv2dOptions& options, std::size_t axis, std::int64_t input, std::int64_t tap) {
    return input * options.strides[axis] + tap * options.dilations[axis] - options.pads[axis];
}

Dims output_shape(const Dims& src, const Dims& weights, const Deconv2dOptions& options) {
    Dims shape{src[0], weights[1] * options.group};
    for (const std::size_t axis : {0, 1})
        shape.push_back(target(options, axis, src[axis + 2] - 1, weights[axis + 2] - 1) + 1 - options.pads[axis + 2] +
                        options.output_padding[axis]);
    return shape;
}

// Each input is scattered over the outputs that it reaches.
Expectations reference(const Problem& problem) {
    const auto& options = problem.options<Deconv2dOptions>();
    const HostTensor src = centered(problem, Slot::src), weights = centered(problem, Slot::weights);
    const HostTensor* const bias = problem.find(Slot::bias);
    const OutputStage stage{problem, Slot::src, Slot::weights, options};
    const std::int64_t group_inputs = weights.shape[0] / options.group, group_outputs = weights.shape[1];
    const Dims shape = output_shape(src.shape, weights.shape, options);

    std::vector<Sum> sums(static_cast<std::size_t>(TensorInfo{shape, src.type}.elements()),
                          Sum{problem.products(Slot::src, options.math)});
    for_each_index(src.shape, [&](const Dims& from) {
        for_each_index({weights.shape[2], weights.shape[3]}, [&](const Dims& tap) {
            const std::int64_t y = target(options, 0, from[2], tap[0]), x = target(options, 1, from[3], tap[1]);
            if (y < 0 || y >= shape[2] || x < 0 || x >= shape[3])
                return;
            const double value = src[from];
            const std::size_t first = position_of({from[0], from[1] / group_inputs * group_outputs, y, x}, shape);
            for (std::int64_t c = 0; c < group_outputs; ++c)
                sums[first + c * shape[2] * shape[3]].add_product(value * weights(from[1], c, tap[0], tap[1]));
        });
    });
    const Array<Real> transforms = problem.methods.winograd ? winograd_errors(src, weights, 0) : Array<Real>{};
    const auto element = [&](const Dims& index) {
        Sum sum = sums[position_of(index, shape)];
        if (bias)
            sum.add((*bias)(index[1]));
        if (problem.methods.winograd)
            sum.add(transforms(index[0], index[1]));
        return stage(sum, index[1] % group_outputs);
    };
    return {{Slot::dst, tabulate(stage.type(), shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const layout = draw.chance(0.7) ? ":last" : "";
    // Each phase is 3x3 in one group, which Winograd takes.
    const bool three_taps = draw.chance(0.25), depthwise = !three_taps && draw.chance(0.3), tiny = draw.chance(0.2);
    const bool one_tap = !three_taps && !depthwise && draw.chance(0.25); // Each phase is a plain product.
    Deconv2dOptions options;
    options.group = three_taps || one_tap ? 1 : depthwise ? draw.size(48) : draw.pick({1, 1, 2, 3});
    const std::int64_t inputs = depthwise ? 1 : draw.size(tiny ? 300 : 40);
    const std::int64_t outputs = depthwise ? draw.pick({1, 1, 1, 2}) : draw.size(140 / options.group);

    Dims src{tiny ? 1 : draw.between(1, 2), options.group * inputs}, weights{src[1], outputs};
    for (const std::size_t axis : {0, 1}) {
        src.push_back(draw.between(1, tiny ? 2 : 8));
        options.strides[axis] = three_taps ? draw.pick({1, 2}) : draw.pick({1, 2, 2, 3, 4});
        if (one_tap) {
            weights.push_back(options.strides[axis]);
            continue;
        }
        options.dilations[axis] = three_taps ? 1 : draw.pick({1, 1, 1, 2, 3});
        weights.push_back(three_taps ? 3 * options.strides[axis] : draw.pick({1, 2, 2, 3, 3, 4, 5}));
        options.output_padding[axis] = draw.between(0, std::max(options.strides[axis], options.dilations[axis]) - 1);
        const std::int64_t most =
            std::min(target(options, axis, src.back() - 1, weights.back() - 1) / 2, weights.back());
        options.pads[axis] = draw.between(0, most);
        options.pads[axis + 2] = draw.between(0, most);
    }

    const Dims dst = output_shape(src, weights, options);
    const auto types = draw.chance(0.35) ? ProductTypes::quantized(draw, 2 * inputs, 1) : ProductTypes::floats(draw);
    std::string text =
        fmt::format("src={1}{0} dst={2}{0} weights={3}{4} {5}", layout, types.input.of(src), types.dst.of(dst),
                    types.weights.of(weights), draw.pick({"", ":last"}), types.options);
    text += fmt::format(" group={} strides={} pads={} dilations={} output_padding={}", options.group,
                        commas(options.strides), commas(options.pads), commas(options.dilations),
                        commas(options.output_padding));
    return draw.chance(0.6) ? text + " bias=" + types.bias.of({dst[1]}) : text;
}

const RegisteredSuite suite{{
    .name = "deconv2d",
    .reference = reference,
    .mixes_floats = true,
    .contract =
        {
            "src=f32[2,3,3,4] weights=f32[3,7,3,2] bias=f32[7] strides=2,3 pads=1,0,0,1 output_padding=1,0",
            "src=f32[1,8,2,2]:last weights=f32[8,8,1,2] dst=f32[1,8,2,4]:last strides=1,2",
            "src=f32[1,3,2,3] weights=f32[3,7,3,6] bias=f32[7] strides=1,2 pads=1,2,1,2",
            "src=f32[1,3,2,3] weights=f32[3,7,3,3] bias=f32[7] pads=1,1,1,1", // one phase, which a stem takes
            "src=u8[1,5,1,2]:last:q[0.02,131] weights=s8[5,3,2,2]:scales[1,0.01,0.03,0.02]:zeros[0,-7,3] "
            "dst=u8[1,3,2,4]:last:q[0.1,120] strides=2,2",
            "src=f32[1,5,3,4]:last weights=f32[5,1,4,4] bias=f32[5] group=5 strides=2,2 pads=1,1,1,1",
        },
    .edges =
        {
            // An infinite input stays under its own taps, where the kernel is no multiple of the stride.
            "src=f32[1,1,1,3]:is[inf,1,1] weights=f32[1,1,1,3]:is[1] strides=1,2 "
            "dst=f32[1,1,1,7]:is[inf,inf,inf,1,2,1,1]",
            "src=f32[0,3,4,4] weights=f32[3,2,3,3] strides=2,2",
            "src=f32[1,3,4,4] weights=f32[3,0,3,3] strides=2,2",
            "src=f32[1,3,5,6] weights=f32[3,5,3,3] pads=1,1,1,1",
            "src=f32[1,3,7,6] weights=f32[3,5,2,3] strides=3,2 pads=7,0,5,9",
            // Dilations that share a factor with the strides, and that do not.
            "src=f32[2,3,4,5] weights=f32[3,5,3,4] bias=f32[5] strides=2,4 dilations=2,6 pads=1,3,0,2 "
            "output_padding=1,5",
            "src=f32[2,6,4,5] weights=f32[6,3,4,3] group=3 strides=3,2 dilations=2,3 pads=2,0,1,4 output_padding=2,2",
            "src=f32[2,32,9,10]:last weights=f32[32,72,4,4]:const bias=f32[72] strides=2,2 pads=1,1,1,1 "
            "activation=relu",
            // Each phase is written where it belongs. The gaps after lines and images are no whole vectors.
            "src=f32[3,4,2,4]:last weights=f32[4,6,3,3] bias=f32[6] strides=2,2",
            // Phases in one launch: with windows that shift down or across alone, back, or from one pixel to the next.
            "src=f32[2,3,4,5] weights=f32[3,5,4,3] bias=f32[5] strides=2,3 pads=1,0,1,0",
            "src=f32[2,3,4,5]:last weights=f32[3,5,3,4]:const strides=1,2 pads=0,3,2,1",
            "src=f32[1,3,4,5] weights=f32[3,5,2,3] strides=2,3 dilations=3,4 pads=0,0,1,1 output_padding=1,1",
            "src=f32[2,4,3,3]:last weights=f32[4,8,2,2] strides=2,2 pads=1,1,0,0 output_padding=1,1",
            // Deep enough to be split.
            "src=f32[1,512,2,2]:last weights=f32[512,24,4,4]:const bias=f32[24] strides=2,2 pads=1,1,1,1",
        },
    .features =
        {
            // Gaps that no tap reaches, and output_padding, still get the bias.
            "src=f32[1,1,1,2]:is[1,2] weights=f32[1,1,1,1]:is[3] bias=f32[1]:is[0.5] strides=1,3 output_padding=0,2 "
            "dst=f32[1,1,1,6]:is[3.5,0.5,0.5,6.5,0.5,0.5]",
            "src=f32[1,0,4,4] weights=f32[0,3,3,3] bias=f32[3] strides=2,2",
            "src=f32[1,3,1,1] weights=f32[3,5,3,3] strides=4,4 pads=1,1,1,1",
            "src=u8[2,9,4,5]:last:q[0.02,120] weights=s8[9,5,3,2]:const:scales[1,0.01,0.03,0.02]:zeros[9,-7] "
            "bias=s32[15]:in[-9000,9000] dst=u8[2,15,8,14]:last:q[0.1,100] group=3 strides=2,3 pads=1,0,0,0 "
            "rounding=fixed_point activation=relu",
            // The kernel is laid down as it is, not mirrored.
            "src=f32[1,1,1,2]:is[1,10] weights=f32[1,1,2,3]:is[1,2,3,4,5,6] strides=1,2 "
            "dst=f32[1,1,2,5]:is[1,2,13,20,30,4,5,46,50,60]",
            // output_padding gives back what pads took.
            "src=f32[1,1,1,2]:is[1,10] weights=f32[1,1,1,3]:is[1,2,3] strides=1,2 pads=0,1,0,1 output_padding=0,1 "
            "dst=f32[1,1,1,4]:is[2,13,20,30]",
            "src=f32[1,1,1,1] weights=f32[1,1,1,1]",
            "src=f32[1,3,1,757] weights=f32[3,5,1,3] strides=1,2",
            "src=f32[1,3,2,2] weights=f32[3,5,2,3] bias=f32[5] strides=64,64",
            "src=f32[2,7,5,9] weights=f32[7,1,2,5]:const group=7 strides=3,2 dilations=1,2 output_padding=2,1",
            "src=f32[1,3,4,4] weights=f32[3,2,3,3] bias=f32[6] group=3 strides=2,2",
            "src=f16[2,16,5,5]:last weights=f16[16,24,2,2]:const bias=f16[24] strides=2,2",
            // The margin, and all between the inputs, is the real value 0.
            "src=u8[1,1,1,2]:is[129]:q[1,128] weights=s8[1,1,1,3]:is[8]:q[1,7] strides=1,2 output_padding=0,1 "
            "dst=s32[1,1,1,6]:is[1,1,2,1,1,0]",
            "src=u8[1,5,4,5]:last:q[0.02,120] weights=s8[5,1,3,3]:q[0.01,-4] dst=u8[1,5,9,11]:last:q[0.05,100] group=5 "
            "strides=2,2",
            "src=f32[1,3,3,3] weights=f32[3,5,2,2] bias=f32[5] strides=3,3 activation=sigmoid",
            "src=s8[1,16,5,5]:last:q[0.02,-3] weights=u8[16,8,4,4]:q[0.01,125] dst=s16[1,8,12,12]:last:q[0.001,0] "
            "strides=2,2",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6]", "src"},
            {"src=s32[1,3,4,4] weights=s32[3,2,3,3] dst=s32[1,2,6,6]", "src"},
            {"src=f32[1,3,0,4] weights=f32[3,2,3,3] dst=f32[1,2,2,6]", "src"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3] dst=f32[1,2,6,6]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[2,3,3,3] dst=f32[1,3,6,6]", "weights"},
            {"src=f32[1,3,4,4] weights=s32[3,2,3,3] dst=f32[1,2,6,6]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[3,2,0,3] dst=f32[1,2,3,6]", "weights"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] bias=f32[3] dst=f32[1,2,6,6]", "bias"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] bias=f32[2] dst=f32[1,6,6,6] group=3", "bias"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,2,2]", "dst"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=s32[1,2,6,6]", "dst"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] strides=0,1", "strides"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] strides=1,-4", "strides"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] strides=1,1,1", "strides"},
            {"src=f32[1,3,1,1] weights=f32[3,2,3,3] dst=f32[1,2,3,3] strides=17,241", "4096"},
            {"src=f32[1,3,1,1] weights=f32[3,2,3,3] dst=f32[1,2,3,3] strides=4294967296,4294967296", "strides"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] dilations=0,1", "dilations"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] dilations=1,4611686018427387904", "dilations"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,7,6] pads=-1,0,0,0", "pads"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] pads=0,0,0", "pads"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,0,6] pads=4,0,3,0", "pads"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,7,6] output_padding=1,0", "output_padding"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,5] output_padding=0,-1", "output_padding"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] output_padding=0,0,0", "output_padding"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,2,6,6] group=0", "group"},
            {"src=f32[1,3,4,4] weights=f32[3,2,3,3] dst=f32[1,4,6,6] group=2", "group"},
            {"src=u8[1,3,4,4] weights=f32[3,2,3,3] dst=s32[1,2,6,6]", "weights"},
            {"src=u8[1,3,4,4] weights=s8[3,3,3,3]:scales[0,1,2,3] dst=s32[1,3,6,6]", "weights"},
            {"src=u8[1,3,4,4] weights=s8[3,2,3,3] bias=f32[2] dst=s32[1,2,6,6]", "bias"},
            {"src=u8[1,3,4,4] weights=s8[3,2,3,3] dst=f32[1,2,6,6]", "dst"},
            {"src=u8[1,3,4,4] weights=s8[3,2,3,3] dst=u8[1,2,6,6] activation=tanh", "activation"},
        },
}};

} // namespace
} // namespace cleat::test::deconv2d_test
