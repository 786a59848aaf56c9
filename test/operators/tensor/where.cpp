#include "support/suite.hpp"

#include <cleat/tensor/where.hpp>

namespace cleat::test::where_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor &condition = problem[Where::condition], &a = problem[Slot::a], &b = problem[Slot::b];
    const auto element = [&](const Dims& index) { return condition[index] != 0 ? a[index] : b[index]; };
    return {{Slot::dst, tabulate(a.type, broadcast(condition.shape, broadcast(a.shape, b.shape)), element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4, 6}), 20000);
    const auto dims = [&] { return commas(draw.chance(0.5) ? shape : draw.narrowed(shape)); };
    const std::string condition = dims(), a = dims(), b = dims();
    return fmt::format("condition=u8[{1}]:in[0,2] a={0}[{2}] b={0}[{3}]", type, condition, a, b);
}

const RegisteredSuite suite{{
    .name = "where",
    .reference = reference,
    .contract = {"condition=u8[3,37]:in[0,2] a=f32[3,37] b=f32[3,37]",
                 "condition=u8[2,1,16]:in[0,2] a=s64[3,1] b=s64[2,3,16]",
                 "condition=u8[3,37]:in[0,2] a=s8[3,37]:q[0.5,9] b=s8[3,37]:q[0.5,9]"},
    .edges =
        {
            "condition=u8[0,3] a=f32[3] b=f32[]",
            "condition=u8[3] a=f32[3] b=f32[0,1]",
            "condition=u8[]:is[1] a=f32[] b=f32[]",
            "condition=u8[]:is[0] a=f32[757] b=f32[757]",
            "condition=u8[757]:in[0,2] a=f32[] b=f32[]",
            "condition=u8[5,1,1]:in[0,2] a=f32[7,1] b=f32[33]",
            "condition=u8[16,1,1]:in[0,2] a=f32[2,16,5,4]:last b=f32[2,16,5,4]",
            "condition=u8[19]:is[0,1,2,128,255] a=f32[]:is[7] b=f32[]:is[9] dst=f32[19]:is[9,7,7,7,7]",
            "condition=u8[19]:is[0,1,2,128,255] a=s8[]:is[-7] b=s8[]:is[9] dst=s8[19]:is[9,-7,-7,-7,-7]",
            "condition=u8[19]:is[1,0,1,0] a=f32[19]:is[1,nan,nan,inf] b=f32[19]:is[nan,2,3,-inf] "
            "dst=f32[19]:is[1,2,nan,-inf]",
        },
    .features = {"condition=u8[2,1,1,24]:in[0,2] a=f16[2,3,24,24] b=f16[]:is[-inf]"},
    .random_case = random_case,
    .refusals =
        {
            {"condition=f32[3] a=f32[3] b=f32[3] dst=f32[3]", "condition"},
            {"condition=s8[3] a=f32[3] b=f32[3] dst=f32[3]", "condition"},
            {"condition=u8[3]:q[1,128] a=f32[3] b=f32[3] dst=f32[3]", "condition"},
            {"condition=u8[2] a=f32[3] b=f32[3] dst=f32[3]", "condition"},
            {"condition=u8[3] a=f32[3] b=f32[2] dst=f32[3]", "b"},
            {"condition=u8[3] a=f32[3] b=s32[3] dst=f32[3]", "b"},
            {"condition=u8[3] a=u8[3]:q[1,2] b=u8[3]:q[1,3] dst=u8[3]:q[1,2]", "b"},
            {"condition=u8[3] a=u8[3]:q[1,2] b=u8[3]:q[1,2] dst=u8[3]", "dst"},
            {"condition=u8[2,3] a=f32[3] b=f32[3] dst=f32[3]", "dst"},
            {"condition=u8[65536,1] a=u8[32768] b=u8[] dst=u8[1]", "2147483647"},
        },
}};

} // namespace
} // namespace cleat::test::where_test
