#include "support/suite.hpp"

#include <cleat/tensor/permute.hpp>

namespace cleat::test::permute_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    Dims perm = problem.options<PermuteOptions>().perm, shape;
    if (perm.empty())
        for (auto axis = static_cast<std::int64_t>(src.shape.size()); axis-- > 0;)
            perm.push_back(axis);
    for (const std::int64_t axis : perm)
        shape.push_back(src.shape[axis]);

    const auto element = [&](const Dims& index) {
        Dims from(index.size());
        for (std::size_t axis = 0; axis < index.size(); ++axis)
            from[perm[axis]] = index[axis];
        return src[from];
    };
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(draw.pick({2, 2, 3, 4, 5, 8}), 30000);
    return fmt::format("src={}[{}] perm={}", type, commas(shape), commas(draw.permutation(shape.size())));
}

const RegisteredSuite suite{{
    .name = "permute",
    .reference = reference,
    .contract = {"src=f32[19,37]", "src=u8[2,3,16] perm=1,0,2"},
    .edges =
        {
            "src=f32[2,3]:is[1,2,3,4,5,6] dst=f32[3,2]:is[1,4,2,5,3,6]",
            "src=f32[3,0,2] perm=2,0,1",
            "src=f32[]",
            "src=f32[757,1]",
            "src=f32[129,257]",
            "src=f32[2,64,8,16] perm=0,2,3,1",
            "src=f32[2,3,31,33] perm=0,2,3,1",
            "src=f32[2,3,2,3,2,3,2,3] perm=7,0,5,2,3,6,1,4",
            "src=f16[3,65,63] perm=0,2,1",
            "src=u8[65,127]",
            "src=s64[33,35]",
            "src=u8[65,127]:q[0.3,131]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[2,3] dst=f32[2,3]", "dst"},
            {"src=f32[2,3] dst=s32[3,2]", "dst"},
            {"src=f32[2,2] dst=f32[2,2] perm=0", "perm"},
            {"src=f32[2,2] dst=f32[2,2] perm=0,0", "perm"},
            {"src=f32[2,2] dst=f32[2,2] perm=0,2", "perm"},
            {"src=u8[2,2]:q[0.5,3] dst=u8[2,2]:q[0.5,4]", "dst"},
            {"src=u8[2,2]:q[0.5,3] dst=u8[2,2]", "dst"},
            {"src=u8[2,2] dst=u8[2,2]:q[0.5,3]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::permute_test
