#include "support/suite.hpp"

#include <cleat/tensor/dynamic_quantize.hpp>

#include <algorithm>

namespace cleat::test::dynamic_quantize_test {
namespace {

/// Each step is rounded to f32, as ONNX has it.
Expectations reference(const Problem& problem) {
    const HostTensor& src = problem[Slot::src];
    float lowest = 0, highest = 0;
    for (const double x : src.values) {
        lowest = std::fmin(lowest, static_cast<float>(x));
        highest = std::fmax(highest, static_cast<float>(x));
    }
    const float scale = highest == lowest ? 1 : (highest - lowest) / 255, zero_point = std::nearbyint(-lowest / scale);
    const auto element = [&](const Dims& index) {
        return std::isnan(src[index])
                   ? zero_point
                   : std::clamp(std::nearbyint(static_cast<float>(src[index]) / scale) + zero_point, 0.0F, 255.0F);
    };
    const TensorInfo* const centered = problem.operands.find(DynamicQuantize::centered);
    const DataType type = centered != nullptr ? centered->type : DataType::f16;
    return {{Slot::dst, tabulate(DataType::u8, src.shape, element)},
            {Slot::scale, {DataType::f32, {}, {scale}}},
            {DynamicQuantize::zero_point, {DataType::u8, {}, {zero_point}}},
            {DynamicQuantize::centered,
             tabulate(type, src.shape, [&](const Dims& index) { return element(index) - zero_point; })}};
}

std::string random_case(Draw& draw) {
    return fmt::format("src={}[{}]:in[{},{}]{}", draw.float_type(), commas(draw.shape(draw.pick({1, 2, 4}), 50000)),
                       draw.between(-9, 2), draw.between(3, 99), draw.pick({"", " centered=?"}));
}

const RegisteredSuite suite{{
    .name = "dynamic_quantize",
    .reference = reference,
    .is_global = true,
    .contract = {"src=f32[3,37]", "src=f32[5,248] centered=?"},
    .edges =
        {
            "src=f32[6]:is[0,2,-3,-2.5,1.34,0.5] dst=u8[6]:is[153,255,0,26,221,179] zero_point=u8[]:is[153]",
            "src=f32[9]:is[0] scale=f32[]:is[1]",
            "src=f32[9]:in[-5,-4] zero_point=u8[]:is[255]",
            "src=f32[3]:is[nan,-1,3] centered=f16[3]:is[0,-64,191]",
            "src=f32[2]:is[-127.5,127.5] centered=f32[2]:is[-128,127]",
            "src=f32[]",
            "src=f32[0,3]",
            "src=f32[4]:is[nan,-1,3,2]",
            "src=f32[128,384] centered=?",
            "src=f32[700001]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=s32[3] dst=u8[3] scale=f32[] zero_point=u8[]", "src"},
            {"src=f32[3] dst=s8[3] scale=f32[] zero_point=u8[]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::dynamic_quantize_test
