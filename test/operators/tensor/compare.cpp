#include "support/suite.hpp"

#include <cleat/tensor/compare.hpp>

namespace cleat::test::compare_test {
namespace {

bool holds(CompareKind kind, double a, double b) {
    switch (kind) {
    case CompareKind::equal: return a == b;
    case CompareKind::not_equal: return a != b;
    case CompareKind::less: return a < b;
    case CompareKind::less_equal: return a <= b;
    case CompareKind::greater: return a > b;
    case CompareKind::greater_equal: return a >= b;
    }
    throw std::logic_error{"this kind has no reference"};
}

Expectations reference(const Problem& problem) {
    const HostTensor &a = problem[Slot::a], &b = problem[Slot::b];
    const CompareKind kind = problem.options<CompareOptions>().kind;
    const auto element = [&](const Dims& index) { return holds(kind, a[index], b[index]) ? 1.0 : 0.0; };
    return {{Slot::dst, tabulate(DataType::u8, broadcast(a.shape, b.shape), element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const char* const kind = draw.pick({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"});
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4, 6}), 20000);
    const Dims a = draw.chance(0.6) ? shape : draw.narrowed(shape), b = draw.chance(0.4) ? shape : draw.narrowed(shape);
    // A narrow range makes for ties.
    const char* const range = draw.pick({"", ":in[-3,3]"});
    return fmt::format("a={0}[{1}]{3} b={0}[{2}]{3} kind={4}", type, commas(a), commas(b), range, kind);
}

/// Pairs that are less, equal, greater, unordered in three ways, both zero and both infinite.
std::string every_order(std::string_view kind, std::string_view answers) {
    return fmt::format(
        "a=f32[19]:is[1,2,3,nan,1,nan,-0,inf] b=f32[19]:is[2,2,2,1,nan,nan,0,inf] kind={} dst=u8[19]:is[{}]", kind,
        answers);
}

const RegisteredSuite suite{{
    .name = "compare",
    .reference = reference,
    .contract = {"a=f32[3,37] b=f32[3,37] kind=less", "a=s64[2,3,16]:in[-2,2] b=s64[3,1]:in[-2,2]",
                 "a=u8[3,37] b=u8[3,37] kind=greater_equal"},
    .edges =
        {
            "a=f32[0,3] b=f32[3]",
            "a=f32[] b=f32[] kind=less",
            "a=f32[] b=f32[757] kind=less",
            "a=f32[257,1] b=f32[129] kind=greater",
            "a=f32[2,16,5,4]:last b=f32[16,1,1] kind=less_equal",
            every_order("equal", "0,1,0,0,0,0,1,1"),
            every_order("not_equal", "1,0,1,1,1,1,0,0"),
            every_order("less", "1,0,0,0,0,0,0,0"),
            every_order("less_equal", "1,1,0,0,0,0,1,1"),
            every_order("greater", "0,0,1,0,0,0,0,0"),
            every_order("greater_equal", "0,1,1,0,0,0,1,1"),
            // One float stands for both; then only the high words differ.
            "a=s64[19]:is[16777216,0,-4294967296] b=s64[19]:is[16777217,4294967296,0] kind=less dst=u8[19]:is[1]",
        },
    .features =
        {
            "a=f16[999]:is[nan,1,-inf,0] b=f16[999]:is[nan,1,2,-0] dst=u8[999]:is[0,1,0,1]",
            "a=bf16[999] b=bf16[] kind=greater",
            "a=s8[999] b=s8[999] kind=less",
            "a=s16[999] b=s16[999] kind=less",
            "a=s32[999]:is[2147483646,-2147483648] b=s32[]:is[2147483647] kind=less dst=u8[999]:is[1]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"a=f32[2,3] b=f32[2] dst=u8[2,3]", "b"},
            {"a=f32[3] b=f16[3] dst=u8[3]", "b"},
            {"a=s32[3] b=s64[3] dst=u8[3]", "b"},
            {"a=u8[3]:q[0.5,1] b=u8[3] dst=u8[3]", "a"},
            {"a=u8[3] b=u8[3]:q[0.5,1] dst=u8[3]", "b"},
            {"a=f32[3] b=f32[3] dst=f32[3]", "dst"},
            {"a=f32[3] b=f32[3] dst=u8[3]:q[0.5,1]", "dst"},
            {"a=f32[3] b=f32[3] dst=u8[2,3]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::compare_test
