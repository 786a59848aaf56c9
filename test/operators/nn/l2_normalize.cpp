#include "reference/axes.hpp"
#include "reference/lines.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/nn/l2_normalize.hpp>

namespace cleat::test::l2_normalize_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<L2NormalizeOptions>();
    const Array<Real> src = dequantized(problem, Slot::src);
    const auto normalized = [&](Line line) {
        const Real norm = sqrt(max(sum_of_squares(line), options.epsilon));
        for (Real& x : line)
            x = norm.value == 0 ? 0 : x / norm;
        return line;
    };
    return {{Slot::dst, map_lines(src, {axis_of(src.shape, options.axis)}, normalized)}};
}

std::string random_case(Draw& draw) {
    const std::int64_t length = draw.size(draw.pick({8, 200, 3000, 40000}));
    Dims shape = draw.shape(draw.pick({0, 1, 2, 3}), 1 + 20000 / length);
    const std::int64_t axis = draw.permutation(shape.size() + 1).front();
    shape.insert(shape.begin() + axis, length);
    const char* const type = draw.float_type();
    const char* const range = draw.pick({"-1,1", "-60000,60000", "-1e-3,1e-3"});
    const char* const options = draw.pick({"", "", "epsilon=0.5"});
    return fmt::format("src={}[{}]:in[{}] axis={} {}", type, commas(shape), range, axis, options);
}

const RegisteredSuite suite{{
    .name = "l2_normalize",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[3,37]", "src=f32[2,5,8] axis=1 epsilon=1.5", "src=f32[2,1032]"},
    .edges =
        {
            "src=f32[2]:is[3,-4] dst=f32[2]:is[0.6,-0.8]",
            "src=f32[2]:is[3,-4] epsilon=100 dst=f32[2]:is[0.3,-0.4]",
            // Squares, and then the norm itself, beyond the range of the type.
            "src=f32[2]:is[1e30,-1e30] dst=f32[2]:is[0.70710678,-0.70710678]",
            "src=f32[4]:is[3e38] dst=f32[4]:is[0.5]",
            "src=f32[2,2]:is[3e30,3,4e30,4] axis=0 dst=f32[2,2]:is[0.6,0.6,0.8,0.8]",
            "src=f32[2,20001]:is[1e-20,1,1e25,0,-1e30]",
            "src=f16[2,1024]:is[60000] dst=f16[2,1024]:is[0.03125]",
            "src=f32[2]:is[3e-30,4e-30] dst=f32[2]:is[3e-24,4e-24]",
            "src=f32[2]:is[3e-30,4e-30] epsilon=0 dst=f32[2]:is[0.6,0.8]",
            "src=f16[2,1024]:is[0] dst=f16[2,1024]:is[0]",
            "src=f32[2,3]:is[0] epsilon=0 dst=f32[2,3]:is[0]",
            "src=f32[2,3]:is[1,nan,2,0,0,5] dst=f32[2,3]:is[nan,nan,nan,0,0,1]",
            "src=f32[0,5]",
            "src=f32[5,0]",
            "src=f32[757,1]",
            "src=f32[5,757]",
            "src=f32[300007]",
            "src=f32[50021,3] axis=0",
            "src=f32[2,21,13,17] axis=1",
            "src=f32[2,21,13,17]:last axis=-3",
            "src=f32[2,1,2,3,2,1,2,3] axis=3",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[] dst=f32[]", "axis"},
            {"src=u8[2,3] dst=u8[2,3]", "src"},
            {"src=f32[2,3] dst=f32[2,1]", "dst"},
            {"src=f32[2,3] dst=s32[2,3]", "dst"},
            {"src=f32[2,3] dst=f32[2,3] axis=2", "axis"},
            {"src=f32[2,3] dst=f32[2,3] axis=-3", "axis"},
            {"src=f32[2,3] dst=f32[2,3] epsilon=-1", "epsilon"},
            {"src=f16[2097153,1024] dst=f16[2097153,1024]", "2147483647"},
        },
}};

} // namespace
} // namespace cleat::test::l2_normalize_test
