#include "reference/indexing.hpp"
#include "support/suite.hpp"

#include <cleat/index/scatter_nd.hpp>

namespace cleat::test::scatter_nd_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    return scattered(src, problem[ScatterNd::updates], by_lists(src.shape, problem[Slot::indices], 0),
                     problem.options<ScatterNdOptions>().reduction);
}

std::string random_case(Draw& draw) {
    const Dims shape = draw.shape(3, 500);
    const std::int64_t depth = draw.between(1, 3);
    Dims slices{draw.size(9), draw.size(9)};
    const std::string lists = commas(slices);
    slices.insert(slices.end(), shape.begin() + depth, shape.end());
    return fmt::format("src=f32[{}] indices=s64[{},{}]:in[-4,4] updates=f32[{}] reduction={}", commas(shape), lists,
                       depth, commas(slices), draw.pick({"none", "add"}));
}

const RegisteredSuite suite{{
    .name = "scatter_nd",
    .reference = reference,
    .contract = {"src=f32[4,3,5] indices=s64[2,9,2]:in[-5,5] updates=f32[2,9,5] reduction=add status=s64[2]"},
    .edges =
        {
            "src=f32[2,2]:is[0] indices=s64[3,1]:is[1,0,-1] updates=f32[3,2]:is[1,2,3,4,5,6] dst=f32[2,2]:is[3,4,5,6]",
            "src=f32[2,3] indices=s64[2]:is[1,2] updates=f32[]",
            "src=f32[4,3] indices=s64[0,2] updates=f32[0]",
            "src=f32[4,0] indices=s64[1,1]:is[1] updates=f32[1,0]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[4,3] indices=s64[2,1] updates=f32[2] dst=f32[4,3]", "updates"},
            {"src=f32[4] indices=s64[2] updates=f32[] dst=f32[4]", "indices"},
        },
}};

} // namespace
} // namespace cleat::test::scatter_nd_test
