#include "support/suite.hpp"

#include <cleat/index/nonzero.hpp>

namespace cleat::test::nonzero_test {
namespace {

Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    std::vector<Dims> found;
    for_each_index(src.shape, [&](const Dims& index) {
        if (src[index] != 0)
            found.push_back(index);
    });
    const Dims shape{std::ssize(src.shape),
                     problem.options<NonzeroOptions>().capacity.value_or(std::ssize(src.values))};
    const auto coordinate = [&](const Dims& at) {
        return at[1] < std::ssize(found) ? static_cast<double>(found[at[1]][at[0]]) : 0;
    };
    return {{Slot::dst, tabulate(DataType::s64, shape, coordinate)},
            {Nonzero::count, {DataType::s32, {1}, {static_cast<double>(found.size())}}}};
}

std::string random_case(Draw& draw) {
    return fmt::format("src={}[{}]:in[-2,2] capacity={}", draw.pick({"u8", "s64", "f16"}),
                       commas(draw.shape(draw.pick({1, 2, 5}), 20000)), draw.size(20000));
}

const RegisteredSuite suite{{
    .name = "nonzero",
    .reference = reference,
    .contract = {"src=u8[5,31]:in[0,2]"},
    .edges =
        {
            "src=f32[2,2]:is[-0,nan,1e-30,0] dst=s64[2,4]:is[0,1,0,0,1,0,0,0] count=s32[1]:is[2]",
            "src=u8[9]:is[1] capacity=2 count=s32[1]:is[9]",
            "src=u8[9]:is[1] capacity=0",
            "src=u8[]:is[1]",
            "src=u8[0,3] capacity=2",
            "src=u8[300,301]:in[0,1.01]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[3]:q[1,1] dst=s64[1,3] count=s32[1]", "src"},
            {"src=u8[3] dst=s64[1,3] count=s32[1] capacity=-1", "capacity"},
            {"src=u8[3] dst=s32[1,3] count=s32[1]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::nonzero_test
