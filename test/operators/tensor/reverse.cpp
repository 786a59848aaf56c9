#include "reference/axes.hpp"
#include "support/suite.hpp"

#include <cleat/tensor/reverse.hpp>

namespace cleat::test::reverse_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    const Dims axes = axes_of(src.shape, problem.options<ReverseOptions>().axes);
    const auto element = [&](Dims index) {
        for (const std::int64_t axis : axes)
            index[axis] = src.shape[axis] - 1 - index[axis];
        return src[index];
    };
    return {{Slot::dst, tabulate(src.type, src.shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4, 8}), 20000);
    return fmt::format("src={}[{}] axes={}", type, commas(shape), commas(draw.axes(shape.size())));
}

const RegisteredSuite suite{{
    .name = "reverse",
    .reference = reference,
    .contract = {"src=f32[3,37]", "src=u8[2,3,16]:q[0.5,3] axes=1"},
    .edges =
        {
            "src=f32[2,3]:is[1,2,3,4,5,6] dst=f32[2,3]:is[6,5,4,3,2,1]",
            "src=f32[2,3]:is[1,2,3,4,5,6] axes=-1 dst=f32[2,3]:is[3,2,1,6,5,4]",
            "src=f32[2,3]:is[1,nan,inf,4,5,6] axes=0 dst=f32[2,3]:is[4,5,6,1,nan,inf]",
            "src=f32[3,0,2]",
            "src=f32[]",
            "src=f32[757,1]",
            "src=f32[5,64] axes=1",
            "src=f32[2,8,3,3]:last axes=2,3",
            "src=f32[2,3,2,3,2,3,2,3] axes=6,0,2,-4",
            "src=f16[7,16]",
            "src=s64[33,35] axes=0",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[2,3] dst=f32[3,2]", "dst"},
            {"src=f32[2,3] dst=s32[2,3]", "dst"},
            {"src=u8[2,3]:q[0.5,3] dst=u8[2,3]:q[0.5,4]", "dst"},
            {"src=u8[2,3]:scales[0,1,2] dst=u8[2,3]", "src"},
            {"src=f32[2,3] dst=f32[2,3] axes=2", "axes"},
            {"src=f32[2,3] dst=f32[2,3] axes=-3", "axes"},
            {"src=f32[2,3] dst=f32[2,3] axes=1,-1", "axes"},
        },
}};

} // namespace
} // namespace cleat::test::reverse_test
