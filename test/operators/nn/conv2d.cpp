#include "random/random_product.hpp"
#include "reference/quantized/output_stage.hpp"
#include "reference/window.hpp"
#include "reference/winograd.hpp"

#include <cleat/nn/conv2d.hpp>

namespace cleat::test::conv2d_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<Conv2dOptions>();
    const HostTensor src = centered(problem, Slot::src), weights = centered(problem, Slot::weights);
    const HostTensor *const bias = problem.find(Slot::bias), *const residual = problem.find(Slot::residual);
    const OutputStage stage{problem, Slot::src, Slot::weights, options};
    const Window rows{options, 0, src.shape[2], weights.shape[2]}, columns{options, 1, src.shape[3], weights.shape[3]};
    const std::int64_t group_inputs = weights.shape[1], group_outputs = weights.shape[0] / options.group;
    const Products products = problem.products(Slot::src, options.math);
    const Array<Real> transforms = problem.methods.winograd ? winograd_errors(src, weights, 1) : Array<Real>{};

    const auto element = [&](const Dims& index) {
        const std::int64_t n = index[0], output = index[1], first_input = output / group_outputs * group_inputs;
        Sum sum{products};
        for (std::int64_t i = 0; i < rows.kernel; ++i)
            for (std::int64_t j = 0; j < columns.kernel; ++j) {
                const std::int64_t y = rows.at(index[2], i), x = columns.at(index[3], j);
                if (rows.inside(y) && columns.inside(x))
                    for (std::int64_t c = 0; c < group_inputs; ++c)
                        sum.add_product(src(n, first_input + c, y, x) * weights(output, c, i, j));
            }
        if (bias)
            sum.add((*bias)(output));
        if (residual)
            sum.add((*residual)[index]);
        if (problem.methods.winograd)
            sum.add(transforms(n, output));
        return stage(sum, output);
    };
    const Dims shape{src.shape[0], weights.shape[0], rows.outputs(), columns.outputs()};
    return {{Slot::dst, tabulate(stage.type(), shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const layout = draw.chance(0.7) ? ":last" : "";
    // The commonest layer, and Winograd's: 3x3 at stride 1, in one group.
    const bool common = draw.chance(0.25), depthwise = !common && draw.chance(0.3);
    const bool pointwise = !common && !depthwise && draw.chance(0.25);
    const bool tiny = draw.chance(0.2), is_quantized = draw.chance(0.35);
    const std::int64_t group = common || pointwise ? 1 : depthwise ? draw.size(48) : draw.pick({1, 1, 2, 3});
    const std::int64_t inputs = depthwise ? 1 : draw.size(tiny ? 300 : common ? 96 : 40);
    const std::int64_t outputs = group * (depthwise ? draw.pick({1, 1, 1, 2}) : draw.size(common ? 280 : 140 / group));

    Conv2dOptions options;
    Dims src{tiny ? 1 : draw.between(1, 3), group * inputs}, weights{outputs, inputs}, dst{src[0], outputs};
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t kernel = common ? 3 : pointwise ? 1 : draw.pick({1, 1, 2, 3, 3, 3, 5, 7});
        options.strides[axis] = common || pointwise ? 1 : draw.pick({1, 1, 2, 3});
        options.dilations[axis] = common ? 1 : draw.pick({1, 1, 1, 2});
        const std::int64_t reach = (kernel - 1) * options.dilations[axis] + 1;
        options.pads[axis] = pointwise ? 0 : draw.between(0, (reach + 1) / 2);
        options.pads[axis + 2] = draw.between(0, reach / 2);
        const std::int64_t smallest = std::max<std::int64_t>(reach - options.pads[axis] - options.pads[axis + 2], 1);
        src.push_back(smallest + draw.between(0, tiny ? 1 : 14));
        weights.push_back(kernel);
        dst.push_back(Window{options, axis, src.back(), kernel}.outputs());
    }

    const auto types =
        is_quantized ? ProductTypes::quantized(draw, inputs * weights[2] * weights[3], 0) : ProductTypes::floats(draw);
    std::string text =
        fmt::format("src={1}{0} dst={2}{0} weights={3}{4} {5}", layout, types.input.of(src), types.dst.of(dst),
                    types.weights.of(weights), draw.pick({"", ":last"}), types.options);
    text += fmt::format(" group={} strides={} pads={} dilations={}", group, commas(options.strides),
                        commas(options.pads), commas(options.dilations));
    if (draw.chance(0.6))
        text += " bias=" + types.bias.of({outputs});
    if (!is_quantized && draw.chance(0.4))
        text += " residual=" + types.dst.of(dst) + layout;
    return text;
}

const RegisteredSuite suite{{
    .name = "conv2d",
    .reference = reference,
    .mixes_floats = true,
    .contract =
        {
            "src=f32[2,3,5,4] weights=f32[7,3,3,2] bias=f32[7] residual=f32[2,7,3,4] strides=2,1 pads=1,0,1,1",
            "src=f32[1,8,2,2]:last weights=f32[16,8,3,3] residual=f32[1,16,2,2]:last pads=1,1,1,1 activation=relu",
            "src=f32[1,5,4,7]:last weights=f32[5,1,3,3] bias=f32[5] residual=f32[1,5,4,7]:last group=5 pads=1,1,1,1",
            "src=f32[1,24,2,3]:last weights=f32[16,24,1,1] activation=relu",
            "src=f32[1,24,2,3]:last weights=f32[16,24,1,1] residual=f32[1,16,2,3]:last activation=relu",
            "src=u8[1,5,2,2]:last:q[0.02,131] weights=s8[5,1,3,3]:scales[0,0.01,0.03,0.02]:zeros[0,-7] "
            "bias=s32[5]:in[-9000,9000] dst=u8[1,5,2,2]:last:q[0.1,120] group=5 pads=1,1,1,1",
        },
    .edges =
        {
            "src=f32[1,3,5,5]:is[1] weights=f32[2,3,3,3]:is[1] dst=f32[1,2,3,3]:is[27]",
            "src=f32[0,3,5,5] weights=f32[2,3,3,3]",
            "src=f32[1,3,5,5] weights=f32[0,3,3,3]",
            "src=f32[1,0,5,5] weights=f32[3,0,3,3] bias=f32[3]",
            "src=f32[1,3,1,1] weights=f32[5,3,3,3] bias=f32[5] pads=4,4,4,4",
            "src=f32[1,3,1,757] weights=f32[5,3,1,3] strides=1,3",
            "src=f32[2,3,29,31]:last weights=f32[64,3,7,7]:const bias=f32[64] strides=2,2 pads=3,3,3,3 activation=relu",
            "src=f32[1,5,3,43] weights=f32[129,5,3,3] pads=1,1,1,1",
            "src=f32[1,4,0,6]:last weights=f32[4,1,5,5] bias=f32[4] group=4 pads=3,2,3,2",
            "src=f32[2,6,11,13] weights=f32[9,2,2,3] group=3 dilations=3,2 pads=0,3,2,1 strides=1,2",
            "src=f32[2,16,9,9]:last weights=f32[24,16,1,1]:last strides=2,2",
            "src=f32[2,16,12,11]:last weights=f32[72,8,3,3]:const group=2 pads=1,1,1,1",
            // A CPU takes a part of a window's row at a time, or several whole ones, for lines of several images.
            "src=f32[3,131,5,7]:last weights=f32[64,131,2,3]:const pads=1,2,0,1 dilations=2,1",
            "src=f32[2,19,9,23]:last weights=f32[121,19,5,5]:const strides=1,2 pads=2,2,2,2",
            // Deep enough to be split.
            "src=f32[1,256,2,2]:last weights=f32[40,256,3,3]:const bias=f32[40] residual=f32[1,40,2,2]:last "
            "pads=1,1,1,1 activation=relu",
            "src=f16[2,16,9,9]:last weights=f16[24,16,3,3]:const bias=f16[24] residual=f16[2,24,7,7]:last",
            "src=f32[2,32,17,19]:last weights=f32[32,1,3,3]:const bias=f32[32] group=32 pads=1,1,1,1 activation=relu6",
            "src=f16[2,24,13,12]:last weights=f16[24,1,5,5] group=24 strides=2,2 pads=2,1,1,2",
            "src=f16[2,16,5,4]:last weights=f16[16,1,3,3] bias=f32[16] residual=f16[2,16,3,2]:last "
            "dst=f32[2,16,3,2]:last group=16",
            // Wide windows, with strips that meet no padding. The last is the widest.
            "src=f32[1,8,6,27]:last weights=f32[8,1,5,5] bias=f32[8] group=8 pads=2,2,2,2",
            "src=f32[1,4,1,41]:last weights=f32[4,1,1,32] group=4 pads=0,1,0,9",
            "src=f32[2,7,9,33] weights=f32[7,1,3,2] group=7 dilations=2,3",
            // Channels that end within a vector.
            "src=f32[1,21,5,13]:last weights=f32[21,1,3,3] bias=f32[21] group=21 pads=1,1,1,1",
            "src=f32[1,3,6,6] weights=f32[6,1,3,3] bias=f32[6] group=3",
            "src=s8[2,16,9,9]:last:q[0.02,-11] weights=s8[72,16,3,3]:const:scales[0,0.01,0.03,0.02] "
            "bias=s32[72]:const:in[-9000,9000] dst=s8[2,72,9,9]:last:q[0.05,-100] pads=1,1,1,1 activation=relu6",
            // A window's rows are no multiple of four bytes.
            "src=u8[1,3,13,12]:last:q[0.02,120] weights=u8[19,3,5,3]:const:q[0.01,77] dst=s32[1,19,7,12]:last "
            "strides=2,1 pads=2,1,2,1",
            "src=u8[1,257,2,2]:last:q[0.02,120] weights=s8[7,257,3,3]:const:q[0.01,3] dst=u8[1,7,2,2]:last:q[1,128] "
            "pads=1,1,1,1",
            "src=s8[2,32,9,11]:last:q[0.02,-11] weights=s8[32,1,3,3]:const:scales[0,0.01,0.03,0.02] "
            "bias=s32[32]:in[-9000,9000] dst=s8[2,32,5,6]:last:q[0.05,-100] group=32 strides=2,2 pads=1,1,1,1 "
            "rounding=fixed_point activation=relu6",
        },
    .features =
        {
            "src=f32[1,1,1,1] weights=f32[1,1,1,1]",
            "src=f32[3,32,9,10]:last weights=f32[136,32,1,1]:const bias=f32[136] residual=f32[3,136,9,10]:last",
            "src=f16[1,16,3,3]:last weights=f16[24,16,3,3]:const bias=f16[24]",
            // Padding is the zero point, not the byte 0: in a product, and depthwise.
            "src=u8[1,1,2,2]:is[129]:q[1,128] weights=u8[2,1,3,3]:is[11]:q[1,10] pads=1,1,1,1 dst=s32[1,2,2,2]:is[4]",
            "src=u8[1,1,2,2]:is[129]:q[1,128] weights=u8[1,1,3,3]:is[11]:q[1,10] pads=1,1,1,1 dst=s32[1,1,2,2]:is[4]",
            // The bias takes the sum past 32 bits.
            "src=u8[1,1,1,1]:is[100] weights=s8[1,1,1,1]:is[100] bias=s32[1]:is[2147483548] "
            "dst=s8[1,1,1,1]:q[33554432,0]:is[64]",
            "src=u8[1,2,1,1]:is[100] weights=s8[1,2,1,1]:is[-100] bias=s32[1]:is[-2147483548] "
            "dst=s8[1,1,1,1]:q[33554432,0]:is[-64]",
            "src=u8[1,1,2200,32]:is[255] weights=s8[1,1,2200,32]:is[127] dst=s8[1,1,1,1]:q[33554432,0]:is[68]",
            // K is split within a row of the window.
            "src=u8[1,7,1600,7]:last:q[0.02,128] weights=s8[2,7,1600,3]:q[0.01,0] dst=u8[1,2,1,5]:q[8,128]",
            // The sum is 7984, and these scales make the multiplier 1583594044 / 2^40.
            "src=u8[1,1,1,2]:is[100,84]:q[0.159870014,0] weights=s8[1,1,1,2]:is[79,1] dst=u8[1,1,1,1]:q[111,0]:is[11]",
            "src=u8[1,1,1,2]:is[100,84]:q[0.159870014,0] weights=s8[1,1,1,2]:is[79,1] dst=u8[1,1,1,1]:q[111,0]:is[12] "
            "rounding=fixed_point",
            "src=u8[1,0,5,5]:q[1,9] weights=s8[3,0,3,3]:scales[0,1,2,3] bias=s32[3]:in[-99,99] "
            "dst=u8[1,3,3,3]:q[3,128]",
            "src=u8[2,6,7,9]:q[0.02,255] weights=s8[9,2,2,3]:scales[0,0.01,0.03,0.02,0.005]:zeros[4,-7] "
            "bias=s32[9]:in[-9000,9000] dst=u8[2,9,6,5]:q[0.2,120] group=3 dilations=3,2 pads=0,3,2,1 strides=1,2",
            "src=f32[1,3,6,6] weights=f32[5,3,3,3] bias=f32[5] activation=leaky_relu,0.2",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[3,5,5] weights=f32[2,3,3,3] dst=f32[1,2,3,3]", "src"},
            {"src=s32[1,3,5,5] weights=s32[2,3,3,3] dst=s32[1,2,3,3]", "src"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3] dst=f32[1,2,3,3]", "weights"},
            {"src=f32[1,3,5,5] weights=f32[2,4,3,3] dst=f32[1,2,3,3]", "weights"},
            {"src=f32[1,3,5,5] weights=s32[2,3,3,3] dst=f32[1,2,3,3]", "weights"},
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
            {"src=u8[1,3,5,5] weights=f32[2,3,3,3] dst=s32[1,2,3,3]", "weights"},
            {"src=f32[1,3,5,5] weights=s8[2,3,3,3]:q[1,0] dst=f32[1,2,3,3]", "weights"},
            {"src=u8[1,3,5,5] weights=s8[3,3,3,3]:scales[1,1,2,3] dst=s32[1,3,3,3]", "weights"},
            {"src=u8[1,3,5,5] weights=s8[2,3,3,3] bias=f32[2] dst=s32[1,2,3,3]", "bias"},
            {"src=u8[1,3,5,5] weights=s8[2,3,3,3] residual=u8[1,2,3,3] dst=u8[1,2,3,3]", "residual"},
            {"src=u8[1,3,5,5] weights=s8[2,3,3,3] dst=f32[1,2,3,3]", "dst"},
            {"src=f32[1,3,5,5] weights=f32[2,3,3,3] dst=u8[1,2,3,3]:q[1,0]", "dst"},
            {"src=u8[1,3,5,5] weights=s8[2,3,3,3] dst=u8[1,2,3,3] activation=hard_swish", "activation"},
            {"src=u8[1,3,5,5] weights=s8[2,3,3,3] dst=s32[1,2,3,3] activation=relu6", "activation"},
        },
}};

} // namespace
} // namespace cleat::test::conv2d_test
