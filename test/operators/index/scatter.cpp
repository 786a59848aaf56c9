#include "reference/indexing.hpp"
#include "support/suite.hpp"

#include <cleat/index/scatter.hpp>

namespace cleat::test::scatter_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<ScatterOptions>();
    const HostTensor& src = problem[Slot::src];
    return scattered(src, problem[Scatter::updates], by_elements(src.shape, problem[Slot::indices], options.axis),
                     options.reduction);
}

std::string random_case(Draw& draw) {
    const Dims shape = draw.shape(draw.pick({1, 2, 4}), 500);
    const std::int64_t axis = draw.permutation(shape.size()).front();
    Dims picked = shape;
    picked[axis] = draw.size(70);
    return fmt::format("src={0}[{1}] indices=s64[{2}]:in[-{3},{3}] updates={0}[{2}] axis={4} reduction={5}",
                       draw.pick({"f32", "f16"}), commas(shape), commas(picked), shape[axis] + 2, axis,
                       draw.pick({"none", "add", "max"}));
}

const RegisteredSuite suite{{
    .name = "scatter",
    .reference = reference,
    .contract = {"src=f32[5,3] indices=s64[37,2]:in[-7,7] updates=f32[37,2] reduction=add status=s64[2]"},
    .edges =
        {
            "src=f32[3]:is[9] indices=s64[4]:is[0,-1,0,3] updates=f32[4]:is[1,2,3,4] dst=f32[3]:is[3,9,2]",
            "src=f32[3,40] indices=s64[3,5000]:in[0,40] updates=f32[3,5000] axis=1",
            "src=f32[4,3] indices=s64[9,3]:strides[1,0]:in[0,4] updates=f32[9,3]",
            "src=f32[4,3] indices=s64[0,3] updates=f32[0,3]",
            "src=f32[0] indices=s64[1]:is[0] updates=f32[1] status=s64[2]:is[0,0]",
            "src=f32[0] indices=s64[0] updates=f32[0]",
        },
    .features =
        {
            "src=u8[1]:is[200] indices=s32[2]:is[0] updates=u8[2]:is[3,2] reduction=mul dst=u8[1]:is[176]",
            "src=f32[2] indices=s64[3]:is[0,0,1] updates=f32[3]:is[nan,-5,-5] reduction=min dst=f32[2]:is[nan,-5]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[4] indices=s64[2] updates=f32[3] dst=f32[4]", "updates"},
            {"src=f32[4] indices=s64[2] updates=s32[2] dst=f32[4]", "updates"},
            {"src=u8[4]:q[1,2] indices=s64[2] updates=u8[2]:q[1,2] dst=u8[4]:q[1,2] reduction=add", "reduction"},
        },
}};

} // namespace
} // namespace cleat::test::scatter_test
