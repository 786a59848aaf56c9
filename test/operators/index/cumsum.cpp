#include "reference/axes.hpp"
#include "reference/quantized/quantization.hpp"
#include "support/suite.hpp"

#include <cleat/index/cumsum.hpp>

namespace cleat::test::cumsum_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<CumsumOptions>();
    const HostTensor& src = problem[Slot::src];
    const std::int64_t axis = axis_of(src.shape, options.axis), length = src.shape[axis];
    Expected dst{src.type, src.shape, std::vector<Real>(src.values.size())};
    Dims lines = src.shape;
    lines[axis] = 1;
    for_each_index(lines, [&](Dims index) {
        Sum sum;
        std::uint64_t whole = 0;
        const auto total = [&]() -> Real {
            if (is_float(src.type))
                return sum.total();
            return src.type == DataType::s32 ? static_cast<std::int32_t>(whole)
                                             : static_cast<double>(static_cast<std::int64_t>(whole));
        };
        for (std::int64_t step = 0; step < length; ++step) {
            index[axis] = options.reverse ? length - 1 - step : step;
            const Real before = total();
            sum.add(src[index]);
            whole += is_float(src.type) ? 0 : std::llrint(src[index]);
            dst.values[position_of(index, src.shape)] = options.exclusive ? before : total();
        }
    });
    return {{Slot::dst, dst}};
}

std::string random_case(Draw& draw) {
    const Dims shape = draw.shape(draw.pick({1, 2, 4}), 20000);
    return fmt::format("src={}[{}]:in[-99,99] axis={} exclusive={} reverse={}", draw.pick({"f32", "f16", "s32"}),
                       commas(shape), draw.permutation(shape.size()).front(), draw.between(0, 1), draw.between(0, 1));
}

const RegisteredSuite suite{{
    .name = "cumsum",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[3,7]", "src=f32[2,140] axis=1 reverse=1 exclusive=1"},
    .edges =
        {
            "src=f32[3]:is[1,2,3] dst=f32[3]:is[1,3,6]",
            "src=f32[3]:is[1,2,3] exclusive=1 reverse=1 dst=f32[3]:is[5,3,0]",
            "src=f32[4]:is[1,inf,-inf,1] dst=f32[4]:is[1,inf,nan,nan]",
            "src=s32[2]:is[2147483647,1] dst=s32[2]:is[2147483647,-2147483648]",
            "src=s32[150001] reverse=1",
            "src=s64[9000,3]:in[-1e9,1e9] exclusive=1",
            "src=f32[3,0]",
            "src=f32[0,3]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[] dst=f32[]", "axis"},
            {"src=u8[3] dst=u8[3]", "src"},
            {"src=s32[3]:q[2,0] dst=s32[3]", "src"},
            {"src=s32[3] dst=s64[3]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::cumsum_test
