#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/concatenate.hpp>

namespace cleat::test::concatenate_test {
namespace {

double requantize(double q, const Affine& from, const Affine& to) {
    if (from.scale == to.scale && from.zero_point == to.zero_point)
        return q;
    const float real = static_cast<float>(q - from.zero_point) * from.scale;
    return std::nearbyint(real / to.scale + static_cast<float>(to.zero_point));
}

Expectations reference(const Problem& problem) {
    const HostTensor& first = problem[Slot::src[0]];
    const auto rank = static_cast<std::int64_t>(first.shape.size());
    const std::int64_t axis = (problem.options<ConcatenateOptions>().axis + rank) % rank;

    // For each index of the joined axis: the input, and the index within it.
    std::vector<std::pair<Slot, std::int64_t>> sources;
    for (std::size_t input = 0; input < problem.inputs.size(); ++input)
        for (std::int64_t i = 0; i < problem[Slot::src[input]].shape[axis]; ++i)
            sources.emplace_back(Slot::src[input], i);

    const Affine out{problem.operands.at(Slot::dst)};
    const auto element = [&](Dims index) {
        const auto [slot, within] = sources[index[axis]];
        index[axis] = within;
        return requantize(problem[slot][index], Affine{problem.operands.at(slot)}, out);
    };
    Dims shape = first.shape;
    shape[axis] = static_cast<std::int64_t>(sources.size());
    return {{Slot::dst, tabulate(first.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const bool requantizes = draw.chance(0.3), ragged = draw.chance(0.5);
    const char* const type = requantizes ? draw.byte_type() : draw.any_type();
    const char* const layout = draw.pick({"", "", ":t"});
    Dims shape = draw.shape(draw.pick({2, 2, 3, 4, 6}), 2000);
    const std::int64_t axis = draw.permutation(shape.size()).front();
    const std::int64_t inputs = draw.pick({1, 2, 3, 5, 9, 40});

    std::string text = fmt::format("axis={}", axis - draw.between(0, 1) * static_cast<std::int64_t>(shape.size()));
    for (std::int64_t input = 0; input < inputs; ++input) {
        shape[axis] = ragged ? draw.between(0, 11) : 8 * draw.between(0, 2);
        text += fmt::format(" src{}={}[{}]{}", input, type, commas(shape), layout);
        if (requantizes)
            text += draw.chance(0.3) ? ":q[0.05,7]" : draw.quantization(type);
    }
    return text;
}

const RegisteredSuite suite{{
    .name = "concatenate",
    .reference = reference,
    .contract =
        {
            "src0=f32[3,5,7] src1=f32[3,1,7] src2=f32[3,11,7] axis=1",
            "src0=u8[2,3,16]:q[0.5,10] src1=u8[2,3,32]:q[0.3,128] axis=-1",
        },
    .edges =
        {
            "src0=u8[2]:is[10,12]:q[0.5,10] src1=u8[4]:is[128,130,255,0]:q[2,128] "
            "dst=u8[6]:q[0.5,10]:is[10,12,10,18,255,0]",
            // The zero point is added before a tie is rounded.
            "src0=u8[5]:is[1,3,5,7,2]:q[0.5,0] dst=u8[5]:q[1,1]:is[2,2,4,4,2]",
            // A zero point alone may differ, and no quantization at all is scale 1.
            "src0=u8[2]:is[0,250]:q[2,5] src1=u8[1]:is[8] dst=u8[3]:q[2,15]:is[10,255,19]",
            "src0=u8[3]:is[10,13,200]:q[2,10] dst=u8[3]:is[0,6,255]",
            "src0=f32[2,1]:is[1,2] src1=f32[2,2]:is[3,nan,-inf,6] axis=1 dst=f32[2,3]:is[1,3,nan,2,-inf,6]",
            "src0=f32[757]",
            "src0=f32[0,3] src1=f32[2,3] src2=f32[0,3] src3=f32[1,3] src4=f32[0,3]",
            "src0=f32[0,3] src1=f32[0,3]",
            "src0=f32[0,3] src1=f32[0,4] axis=1",
            "src0=f32[257,1] src1=f32[257,1] src2=f32[257,1] axis=1",
            "src0=f32[1,3] src1=f32[7001,3] src2=f32[1,3]",
            // Whole vectors in each input, but not where the later ones land.
            "src0=f32[5,8] src1=f32[5,1] src2=f32[5,16] src3=f32[5,7] axis=1",
            "src0=f32[2,16,5,5]:last src1=f32[2,32,5,5]:last src2=f32[2,8,5,5]:last axis=1",
            "src0=f32[2,16,5,5]:last src1=f32[2,32,5,5] src2=f32[2,8,5,5]:strides[0,1,0,0] axis=1",
            "src0=f32[2,1,2,3,2,1,2,3] src1=f32[2,1,2,3,2,4,2,3] axis=-3",
            "src0=f32[3,1] src1=f32[3,2] src2=f32[3,3] src3=f32[3,4] src4=f32[3,5] src5=f32[3,0] src6=f32[3,7] "
            "src7=f32[3,1] src8=f32[3,2] src9=f32[3,3] src10=f32[3,4] src11=f32[3,5] axis=1",
            "src0=f16[3,33] src1=f16[3,7] axis=1",
            "src0=s64[3,5] src1=s64[2,5]",
        },
    .features =
        {
            "src0=s8[999]:q[0.1,-128] src1=s8[999]:q[0.03,127] src2=s8[999]:q[0.2,-3] dst=s8[2997]:q[0.2,-3]",
            "src0=s16[999]:q[0.3,0] src1=s16[999]:q[0.7,-1000]",
            // An input that needs no requantizing keeps more bits than f32 has.
            "src0=s32[99]:q[0.3,0] src1=s32[99]:q[0.7,0]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"dst=f32[2]", "src0"},
            {"src=f32[2] dst=f32[2]", "src"},
            {"src0=f32[2] src2=f32[2] dst=f32[4]", "src1"},
            {"src0=f32[2] src01=f32[2] dst=f32[4]", "src1"},
            {"src0=f32[2] src1=f16[2] dst=f32[4]", "src1"},
            {"src0=u8[2]:q[1,0] src1=s8[2]:q[1,0] dst=u8[4]:q[1,0]", "src1"},
            {"src0=f32[2,3] src1=f32[3] dst=f32[3,3]", "src1"},
            {"src0=f32[2,3] src1=f32[2,3] src2=f32[2,4] dst=f32[6,3]", "src2"},
            {"src0=f32[2,3] src1=f32[0,4] dst=f32[2,3]", "src1"},
            {"src0=u8[2,3] src1=u8[2,3]:scales[1,1,2,3] dst=u8[4,3]", "src1"},
            {"src0=f32[2] src1=f32[2] dst=f32[5]", "dst"},
            {"src0=f32[2] src1=f32[2] dst=f16[4]", "dst"},
            {"src0=u8[2147483647] src1=u8[1] dst=u8[2147483648]", "2147483647"},
            {"src0=f32[] dst=f32[]", "axis"},
            {"src0=f32[2,3] dst=f32[2,3] axis=2", "axis"},
            {"src0=f32[2,3] dst=f32[2,3] axis=-3", "axis"},
        },
}};

} // namespace
} // namespace cleat::test::concatenate_test
