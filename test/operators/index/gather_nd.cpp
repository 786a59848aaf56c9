#include "reference/indexing.hpp"
#include "reference/quantized/quantization.hpp"

#include <cleat/index/gather_nd.hpp>

namespace cleat::test::gather_nd_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    return gathered(src, by_lists(src.shape, problem[Slot::indices], problem.options<GatherNdOptions>().batch_dims),
                    Affine{problem.operands.at(Slot::src)}.zero_point);
}

std::string random_case(Draw& draw) {
    const Dims shape = draw.shape(4, 2000);
    const std::int64_t batch_axes = draw.between(0, 2);
    Dims lists{shape.begin(), shape.begin() + batch_axes};
    lists.insert(lists.end(), {draw.size(9), draw.between(1, 4 - batch_axes)});
    return fmt::format("src={}[{}] indices=s64[{}]:in[-3,3] batch_dims={}", draw.any_type(), commas(shape),
                       commas(lists), batch_axes);
}

const RegisteredSuite suite{{
    .name = "gather_nd",
    .reference = reference,
    .contract = {"src=f32[2,5,3,4] indices=s64[2,7,2]:in[-5,5] batch_dims=1 status=s64[2]"},
    .edges =
        {
            "src=f32[2,2]:is[1,2,3,4] indices=s64[2,2]:is[1,0,-2,-1] dst=f32[2]:is[3,2]",
            "src=f32[2,3] indices=s64[2,2]:is[1,2,2,1] status=s64[2]:is[2,2]",
            "src=f32[2,3] indices=s64[2]:is[1,2]",
            "src=f32[4,3] indices=s64[0,2]",
            "src=f32[4,0] indices=s64[2,1]:is[1,4] status=s64[2]:is[1,4]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[4] indices=s64[2] dst=f32[]", "indices"},
            {"src=f32[4,3] indices=s64[3,1] dst=f32[3] batch_dims=1", "indices"},
            {"src=f32[4,3] indices=s64[4,2] dst=f32[4] batch_dims=1", "batch_dims"},
            {"src=f32[0] indices=s64[1] dst=f32[]", "indices"},
        },
}};

} // namespace
} // namespace cleat::test::gather_nd_test
