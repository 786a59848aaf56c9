#include "operators/nn/norm_suite.hpp"

#include "reference/axes.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/nn/layer_norm.hpp>

namespace cleat::test {
namespace {

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const std::int64_t length = draw.pick({16, 200, 3000, 40000});
    const Dims line = draw.shape(draw.pick({1, 1, 2, 3}), length);
    Dims shape = draw.shape(draw.pick({0, 1, 1, 2}), 1 + 20000 / length);
    shape.insert(shape.end(), line.begin(), line.end());

    const char* const range = draw.pick({"-1,1", "-300,300", "90,110"});
    std::string text = fmt::format("src={}[{}]:in[{}] axis=-{}", type, commas(shape), range, line.size());
    text += fmt::format(" scale={}[{}]", type, commas(draw.narrowed(line)));
    if (draw.chance(0.6))
        text += fmt::format(" bias={}[{}]", type, commas(draw.narrowed(line)));
    return text + draw.pick({"", "", " epsilon=0.25"});
}

} // namespace

Expectations norm_reference(const Problem& problem, Line (*center)(Line)) {
    const auto& options = problem.options<LayerNormOptions>();
    const Array<Real> src = dequantized(problem, Slot::src);
    const HostTensor &scale = problem[Slot::scale], *const bias = problem.find(Slot::bias);
    Dims axes = axes_of(src.shape, {});
    axes.erase(axes.begin(), axes.begin() + axis_of(src.shape, options.axis));

    const Array<Real> normal =
        map_lines(src, axes, [&](Line line) { return over_rms(center(std::move(line)), options.epsilon); });
    const auto element = [&](const Dims& index) { return normal[index] * scale[index] + (bias ? (*bias)[index] : 0); };
    return {{Slot::dst, tabulate(src.type, src.shape, element)}};
}

Suite norm_suite(const char* name, Expectations (*reference)(const Problem&),
                 std::initializer_list<const char*> answers) {
    Suite suite{
        .name = name,
        .reference = reference,
        .mixes_floats = true,
        .contract =
            {
                "src=f32[3,37]:in[-2,5] scale=f32[37] bias=f32[37]",
                "src=f32[2,3,344] scale=f32[344] bias=f32[3,1] axis=1 epsilon=0.5",
            },
        .edges =
            {
                "src=f32[2,3]:is[0] scale=f32[3] bias=f32[3]:is[1,2,3] dst=f32[2,3]:is[1,2,3]",
                "src=f32[2,2]:is[1,nan,0,0] scale=f32[2] bias=f32[2]:is[7] dst=f32[2,2]:is[nan,nan,7,7]",
                // Squares beyond the range of the type.
                "src=f32[2]:is[1e30,-1e30] scale=f32[2]:is[1] bias=f32[2]:is[0] dst=f32[2]:is[1,-1]",
                "src=f32[2,20001]:is[1e-20,1,1e25,0,-1e30] scale=f32[20001] bias=f32[20001]",
                "src=f16[2,1024]:is[60000,-60000] scale=f16[1024]:is[1] dst=f16[2,1024]:is[1,-1]",
                "src=f32[3,37]:in[-1e-25,1e-25] scale=f32[37] bias=f32[37]:is[0]",
                // A variance taken as mean(x x) - mean(x) mean(x) would cancel to noise.
                "src=f32[5,37]:in[4999,5001] scale=f32[37] bias=f32[37]",
                "src=f32[2,8193]:in[-1001,-999] scale=f32[8193] bias=f32[8193]",
                "src=f32[0,5] scale=f32[5]",
                "src=f32[5,0] scale=f32[0]",
                "src=f32[757,1] scale=f32[1] bias=f32[1]",
                "src=f32[5,757] scale=f32[] bias=f32[1]",
                "src=f32[33,768] scale=f32[768]:const bias=f32[768]:const",
                "src=f32[300007] scale=f32[300007] bias=f32[300007]",
                "src=f32[2,5,3,7]:last scale=f32[5,1,1] bias=f32[5,3,7] axis=1",
                "src=f32[2,1,2,3,2,1,2,3] scale=f32[2,1,1,3,1,1,2,1] bias=f32[3] axis=-8",
            },
        .random_case = random_case,
        .refusals =
            {
                {"src=f32[] scale=f32[] dst=f32[]", "axis"},
                {"src=s8[2,3] scale=s8[3] dst=s8[2,3]", "src"},
                {"src=f32[2,3] scale=f32[2] dst=f32[2,3]", "scale"},
                {"src=f32[2,3] scale=f32[2,3] dst=f32[2,3]", "scale"},
                {"src=f32[2,3] scale=s32[3] dst=f32[2,3]", "scale"},
                {"src=f32[2,3] scale=f32[3] bias=f32[4] dst=f32[2,3]", "bias"},
                {"src=f32[2,3] scale=f32[3] bias=s32[3] dst=f32[2,3]", "bias"},
                {"src=f32[2,3] scale=f32[3] dst=f32[3,2]", "dst"},
                {"src=f32[2,3] scale=f32[3] dst=s32[2,3]", "dst"},
                {"src=f32[2,3] scale=f32[3] dst=f32[2,3] axis=2", "axis"},
                {"src=f32[2,3] scale=f32[3] dst=f32[2,3] axis=-3", "axis"},
                {"src=f32[2,3] scale=f32[3] dst=f32[2,3] epsilon=-1", "epsilon"},
                {"src=f16[2097153,1024] scale=f16[1024] dst=f16[2097153,1024]", "2147483647"},
            },
    };
    suite.edges.insert(suite.edges.end(), answers.begin(), answers.end());
    return suite;
}

} // namespace cleat::test
