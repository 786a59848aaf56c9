#include "random/random_vision.hpp"
#include "reference/vision/picture.hpp"
#include "support/suite.hpp"

#include <cleat/vision/gaussian_pyramid.hpp>

namespace cleat::test::gaussian_pyramid_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<GaussianPyramidOptions>();
    Expectations levels;
    for (const Picture& level : pyramid_of(problem[Slot::src], options.levels, options.border))
        levels.emplace(Slot::dst[levels.size()], expected_as(DataType::u8, level));
    return levels;
}

std::string random_case(Draw& draw) {
    const std::string src = random_picture(draw), border = random_border(draw);
    return fmt::format("src={} {} levels={}", src, border, draw.pick({2, 3, 5}));
}

const RegisteredSuite suite{{
    .name = "gaussian_pyramid",
    .reference = reference,
    .contract = {"src=u8[7,19] levels=3", "src=u8[4,16] levels=2 border=constant"},
    .edges =
        {
            // The even indices are kept whatever the length, and halves round up.
            "src=u8[1,4]:is[0,0,8,0] levels=2 border=replicate dst1=u8[1,2]:is[1,3]",
            "src=u8[1,5]:is[160,0,0,0,32] levels=2 dst1=u8[1,3]:is[60,12,12]",
            "src=u8[9,37]:is[255] levels=3 dst2=u8[3,10]:is[255]",
            // The border of a view is not its parent's pixels.
            "src=u8[1,3]:strides[4,1]:align[1]:is[128] levels=2 border=constant dst1=u8[1,2]:is[33]",
            "src=u8[147,661]",
            "src=u8[146,640] border=replicate",
            "src=u8[75,331] border=constant",
            "src=u8[75,331] border=undefined",
            "src=u8[5,37] levels=1",
            "src=u8[2,2]",
            "src=u8[1,757] levels=12",
            "src=u8[757,1] levels=12 border=constant",
            fmt::format("src=u8[3,5] levels={}", GaussianPyramid::max_levels),
            "src=u8[0,5]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[4,4] dst0=u8[4,4] levels=0", "levels"},
            {fmt::format("src=u8[4,4] dst0=u8[4,4] levels={}", GaussianPyramid::max_levels + 1), "levels"},
            {"src=f32[4,4] dst0=f32[4,4] levels=1", "src"},
            {"src=u8[1,4,4] dst0=u8[1,4,4] levels=1", "src"},
            {"src=u8[4,4] dst0=u8[4,4] levels=2", "dst1"},
            {"src=u8[4,4] dst0=u8[4,4] dst1=u8[2,2] levels=1", "dst1"},
            {"src=u8[4,4] dst0=u8[4,4] dst2=u8[1,1] levels=3", "dst1"},
            {"src=u8[5,5] dst0=u8[5,5] dst1=u8[2,2] levels=2", "dst1"},
            {"src=u8[4,4] dst0=u8[4,4] dst1=s16[2,2] levels=2", "dst1"},
        },
}};

} // namespace
} // namespace cleat::test::gaussian_pyramid_test
