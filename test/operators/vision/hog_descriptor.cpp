#include "random/random_vision.hpp"
#include "reference/vision/hog.hpp"

namespace cleat::test::hog_descriptor_test {
namespace {

Expectations reference(const Problem& problem) {
    return {{Slot::dst, hog_descriptor(problem[Slot::src], problem.options<HogDescriptorOptions>())}};
}

std::string random_case(Draw& draw) {
    const char* const voting = draw.pick({"dalal_triggs", "cell"});
    const HogGeometry geometry{draw, voting, 9};
    const Dims shape{geometry.block[0] + draw.between(0, 30), 8 * draw.between(3, 15) + draw.size(7)};
    const char* const content = draw.between(0, 1) == 0 ? "" : ":waves[0,0]";
    return fmt::format("src=u8[{}]{} voting={} cell={} block={} block_stride={} {}", commas(shape), content, voting,
                       commas(geometry.cell), commas(geometry.block), commas(geometry.block_stride),
                       random_hog_options(draw));
}

/// Options that are at fault whatever `dst` is.
Refusal refusal(std::string_view options, const char* culprit) {
    return {fmt::format("src=u8[16,16] dst=f32[1,1,36] {}", options), culprit};
}

const RegisteredSuite suite{{
    .name = "hog_descriptor",
    .reference = reference,
    .contract = {"src=u8[7,11] cell=2 block=4 block_stride=3",
                 "src=u8[7,13] voting=cell cell=2,3 block=4,6 block_stride=2,3"},
    .edges =
        {
            // Gradients of 0, 20, 20 and 0 at 0 degrees, which two bins share. Each gets 20 / (sqrt(40) + 0.9).
            "src=u8[1,4]:is[0,10,20,30] voting=cell cell=1,4 block=1,4 block_stride=1,4 norm=l1 "
            "dst=f32[1,1,9]:is[2.7683364,2.7683364,0,0,0,0,0,0,0]",
            // The other voting is one bin away, and clipping makes each 0.2 / (0.2 sqrt(2) + 0.001).
            "src=u8[1,4]:is[0,10,20,30] cell=1,4 block=1,4 block_stride=1,4 "
            "dst=f32[1,1,9]:is[0.7046156,0,0,0,0,0,0,0,0.7046156]",
            "src=u8[24,40]:is[77] dst=f32[2,4,36]:is[0]",
            "src=u8[24,40]:is[77] voting=cell norm=l1 dst=f32[2,4,36]:is[0]",
            "src=u8[75,331]",
            "src=u8[75,331] voting=cell",
            "src=u8[41,310]:waves[0,0] gamma=0 signed_phase=1 norm=l2",
            "src=u8[41,310]:waves[0,0] voting=cell signed_phase=1 norm=l2",
            // Gradients so faint that the norms' constants count, and many of them on the diagonals.
            "src=u8[24,40]:in[0,3] norm=l1 gamma=0",
            "src=u8[24,40]:in[0,3] clip=0.05",
            "src=u8[24,40]:in[0,3] voting=cell clip=0.05",
            "src=u8[40,331] cell=3,5 block=9,10 block_stride=7,3",
            "src=u8[40,331] voting=cell cell=3,5 block=9,10 block_stride=6,15",
            "src=u8[33,70] cell=4 block=4,8 block_stride=9,21",
            "src=u8[9,37] cell=1 block=1 block_stride=1",
            "src=u8[9,37] voting=cell cell=1 block=3,2 block_stride=1",
            "src=u8[24,331] bins=1",
            "src=u8[24,331] bins=1 voting=cell",
            fmt::format("src=u8[24,331] bins={} signed_phase=1", HogLimits::max_bins),
            fmt::format("src=u8[24,331] bins={} voting=cell", HogLimits::max_bins),
            fmt::format("src=u8[140,310] cell={0} block={0} block_stride=12,90 bins={1}", HogLimits::max_block,
                        HogLimits::max_bins),
            fmt::format("src=u8[140,310] cell={0} block={0} block_stride={0} voting=cell", HogLimits::max_block),
            fmt::format("src=u8[130,150] cell=2,4 block={} block_stride=2,20", HogLimits::max_block),
            fmt::format("src=u8[130,150] cell=2,4 block={} block_stride=2,20 voting=cell", HogLimits::max_block),
            "src=u8[16,16]",
            "src=u8[15,40] dst=f32[0,4,36]",
            "src=u8[40,0] voting=cell dst=f32[4,0,36]",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("cell=0", "cell"),
            refusal("cell=8,8,8", "cell"),
            refusal("block=12", "block"),
            refusal("block=-16", "block"),
            refusal(fmt::format("cell=1 block=16,{}", HogLimits::max_block + 1), "block"),
            refusal("block_stride=0", "block_stride"),
            refusal("block_stride=4 voting=cell", "block_stride"),
            refusal("bins=0", "bins"),
            refusal(fmt::format("bins={}", HogLimits::max_bins + 1), "bins"),
            refusal("clip=-1", "clip"),
            refusal("clip=nan", "clip"),
            {"src=f32[16,16] dst=f32[1,1,36]", "src"},
            {"src=u8[16,16,3] dst=f32[1,1,36]", "src"},
            {"src=u8[16,16] dst=f16[1,1,36]", "dst"},
            {"src=u8[16,16] dst=f32[36]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::hog_descriptor_test
