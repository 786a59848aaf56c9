#include "support/suite.hpp"

namespace cleat::test {
namespace {

// The cast is the rounding to the output's type, which every comparison makes.
Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    return {{Slot::dst, {problem.operands.at(Slot::dst).type, src.shape, {src.values.begin(), src.values.end()}}}};
}

std::string random_case(Draw& draw) {
    const char* const from = draw.any_type();
    const char* const to = draw.chance(0.3) ? from : draw.any_type();
    const char* const range = draw.pick({"", ":in[-300,300]", ":in[-70000,70000]"});
    return fmt::format("src={0}[{1}]{2} dst={3}[{1}]", from, commas(draw.shape(draw.pick({1, 2, 3, 4, 6}), 20000)),
                       range, to);
}

const RegisteredSuite suite{{
    .name = "copy",
    .reference = reference,
    .contract = {"src=f32[3,37]", "src=u8[2,3,16]", "src=f32[2,8,3,4] dst=f16[2,8,3,4]:last"},
    .edges =
        {
            "src=f32[0,3]",
            "src=f32[]",
            "src=f32[757]",
            "src=f32[257,129]:t dst=f32[257,129]",
            "src=f32[2,64,16,8] dst=f32[2,64,16,8]:last",
            "src=f32[3,5]:strides[20,3]",
            "src=f32[4,3,8]:strides[0,1,0]",
            "src=f32[5,4]:strides[1,1]",
            "src=s64[2,1,2,3,2,1,2,3]:t dst=s64[2,1,2,3,2,1,2,3]",
            "src=s16[131,3]",
            "src=f32[6]:is[-1.9,0.9,254.9,300,nan,inf] dst=u8[6]:is[0,0,254,255,0,255]",
        },
    .features =
        {
            // Ties, the edge of overflow, and subnormals.
            "src=f32[7]:is[2049,2051,65519,65520,-inf,nan,6e-8] dst=f16[7]:is[2048,2052,65504,inf,-inf,nan,6e-8]",
            "src=f16[99]:in[-0.0001,0.0001] dst=f32[99]",
            "src=f32[5]:is[-1.9,3e9,-3e9,nan,2147483520] dst=s32[5]:is[-1,2147483647,-2147483648,0,2147483520]",
            "src=f32[99]:in[-2e19,2e19] dst=s64[99]",
            "src=f16[99]:in[-300,300] dst=s8[99]",
            "src=s32[3]:is[16777217,16777219,-5] dst=f32[3]:is[16777216,16777220,-5]",
            "src=s64[99]:in[-5e9,5e9] dst=s32[99]",
            "src=s32[99] dst=s64[99]",
            "src=s8[99] dst=u8[99]",
            "src=u8[99] dst=s8[99]",
            "src=s16[99] dst=f16[99]",
        },
    .random_case = random_case,
    .refusals = {{"src=f32[2,3] dst=f32[3,2]", "dst"}, {"src=f32[2,3] dst=f32[2,3]:strides[2,1]", "dst"}},
}};

} // namespace
} // namespace cleat::test
