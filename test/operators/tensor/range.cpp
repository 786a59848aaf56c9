#include "reference/quantized/quantization.hpp"
#include "support/suite.hpp"

#include <cleat/tensor/range.hpp>

namespace cleat::test::range_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& [start, limit, delta] = problem.options<RangeOptions>();
    Expected dst{problem.operands.at(Slot::dst).type, {0}, {}};
    for (std::int64_t& count = dst.shape[0]; (limit - (start + count * delta)) * delta > 0; ++count)
        dst.values.push_back(is_float(dst.type) ? rounded(static_cast<double>(start)) +
                                                      static_cast<double>(count) * rounded(static_cast<double>(delta))
                                                : Real{static_cast<double>(start + count * delta)});
    return {{Slot::dst, dst}};
}

std::string random_case(Draw& draw) {
    const std::int64_t count = draw.size(9000), start = draw.between(-99, 99), delta = draw.pick({1, -3});
    return fmt::format("dst={}[{}] start={} limit={} delta={}", draw.pick({"f32", "s32", "s64"}), count, start,
                       start + count * delta, delta);
}

const RegisteredSuite suite{{
    .name = "range",
    .reference = reference,
    .contract = {"dst=f32[38] start=1 limit=20 delta=0.5", "dst=s32[1] limit=1"},
    .edges =
        {
            "start=10 limit=6 delta=-3 dst=s32[2]:is[10,7]",
            "start=1 limit=2.1 delta=0.5 dst=f32[3]:is[1,1.5,2]",
            "start=4294967296 limit=4294967299 dst=s64[3]",
            "start=3 limit=1 dst=f32[0]",
            "start=255 limit=0 delta=-100 dst=u8[3]:is[255,155,55]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"dst=f32[1] limit=1 delta=0", "delta"},
            {"dst=f32[1] limit=1e30", "delta"},
            {"dst=s32[2] limit=1 delta=0.5", "delta"},
            {"dst=u8[2] start=-1 limit=1", "start"},
            {"dst=f32[2] limit=3", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::range_test
