#include "reference/indexing.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/index/gather_elements.hpp>

namespace cleat::test::gather_elements_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    return gathered(src, by_elements(src.shape, problem[Slot::indices], problem.options<GatherElementsOptions>().axis),
                    Affine{problem.operands.at(Slot::src)}.zero_point);
}

std::string random_case(Draw& draw) {
    const Dims shape = draw.shape(draw.pick({1, 2, 4}), 1000);
    const std::int64_t axis = draw.permutation(shape.size()).front();
    Dims picked = draw.narrowed(shape);
    picked.insert(picked.begin(), shape.size() - picked.size(), 1);
    picked[axis] = draw.size(20);
    return fmt::format("src={0}[{1}] indices=s64[{2}]:in[-{3},{3}] axis={4}", draw.any_type(), commas(shape),
                       commas(picked), shape[axis] + 2, axis);
}

const RegisteredSuite suite{{
    .name = "gather_elements",
    .reference = reference,
    .contract = {"src=f32[5,6] indices=s64[7,4]:in[-7,7] status=s64[2]"},
    .edges =
        {
            "src=f32[2,2]:is[1,2,3,4] indices=s64[2,2]:is[0,0,-1,0] axis=1 dst=f32[2,2]:is[1,1,4,3]",
            "src=f32[3] indices=s64[2]:is[0,4294967296] status=s64[2]:is[1,4294967296]",
            "src=u8[2]:q[1,128] indices=s32[3]:is[2,-3,-2147483648] dst=u8[3]:q[1,128]:is[128]",
            "src=f32[0,3] indices=s64[2,3]:is[0] dst=f32[2,3]:is[0]",
            "src=f32[4,3] indices=s64[2,0]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[4,3] indices=s64[2] dst=f32[2]", "indices"},
            {"src=f32[4,3] indices=s64[2,4] dst=f32[2,4]", "indices"},
            {"src=f32[4] indices=f32[2] dst=f32[2]", "indices"},
            {"src=f32[4] indices=s64[2] dst=f32[2] axis=1", "axis"},
        },
}};

} // namespace
} // namespace cleat::test::gather_elements_test
