#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/copy.hpp>

namespace cleat::test::copy_test {
namespace {

double low_bits(DataType type, double value) {
    const int unused = 64 - 8 * static_cast<int>(size_of(type));
    const auto bits = static_cast<std::uint64_t>(std::llrint(value)) << unused;
    return type == DataType::u8 ? static_cast<double>(bits >> unused)
                                : static_cast<double>(static_cast<std::int64_t>(bits) >> unused);
}

Expectations reference(const Problem& problem) {
    const TensorInfo &from = problem.operands.at(Slot::src), &to = problem.operands.at(Slot::dst);
    const HostTensor& src = problem[Slot::src];
    const bool is_plain = from.quantization.empty() && to.quantization.empty();
    if (is_plain && !is_float(from.type) && !is_float(to.type) && !problem.options<CopyOptions>().saturate)
        return {{Slot::dst, tabulate(to.type, src.shape, [&](const Dims& at) { return low_bits(to.type, src[at]); })}};
    // A cast is the rounding to the output's type, which every comparison makes.
    if (is_plain)
        return {{Slot::dst, {to.type, src.shape, {src.values.begin(), src.values.end()}}}};

    const auto element = [&](const Dims& index) -> Real {
        const Affine in{from, index};
        const float real = static_cast<float>(src[index] - in.zero_point) * in.scale;
        return is_float(to.type) ? real : Affine{to, index}.quantize(real);
    };
    return {{Slot::dst, tabulate(to.type, src.shape, element)}};
}

std::string random_quantized_case(Draw& draw) {
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4}), 20000);
    const auto tensor = [&](bool is_quantized) {
        if (!is_quantized)
            return fmt::format("{}[{}]", draw.float_type(), commas(shape));
        const char* const type = draw.pick({"u8", "s8", "s16"});
        const std::size_t axis = draw.permutation(shape.size()).front();
        return fmt::format("{}[{}]{}", type, commas(shape),
                           draw.chance(0.5) ? draw.quantization(type, 0.01)
                                            : draw.quantization_along(axis, type, 0.01));
    };
    const bool from_quantized = draw.chance(0.6);
    const std::string src = tensor(from_quantized);
    return fmt::format("src={} dst={}", src, tensor(!from_quantized || draw.chance(0.5)));
}

std::string random_case(Draw& draw) {
    if (draw.chance(0.35))
        return random_quantized_case(draw);
    const char* const from = draw.any_type();
    const char* const to = draw.chance(0.3) ? from : draw.any_type();
    const char* const range = draw.pick({"", ":in[-300,300]", ":in[-70000,70000]"});
    return fmt::format("src={0}[{1}]{2} dst={3}[{1}]", from, commas(draw.shape(draw.pick({1, 2, 3, 4, 6}), 20000)),
                       range, to);
}

const RegisteredSuite suite{{
    .name = "copy",
    .reference = reference,
    .contract = {"src=f32[3,37]", "src=u8[2,3,16]", "src=f32[2,8,3,4] dst=f16[2,8,3,4]:last",
                 "src=u8[2,5,7]:scales[1,0.1,0.3,0.02]:zeros[131,90] dst=s8[2,5,7]:q[0.2,-3]"},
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
            // Ties go to even before the zero point is added.
            "src=f32[11]:is[0.25,0.75,1.25,-0.25,-0.75,0.3,999,-999,inf,-inf,nan] "
            "dst=u8[11]:q[0.5,11]:is[11,13,13,11,9,12,255,0,255,0,11]",
            // Multiplying by the reciprocal of the scale would miss these ties.
            "src=f32[5]:is[45.5,87.5,101.5,157.5,171.5] dst=u8[5]:q[7,0]:is[6,12,14,22,24]",
            "src=u8[3]:is[130,126,0]:q[0.5,128] dst=f32[3]:is[1,-1,-64]",
            "src=u8[2,3]:is[10]:scales[0,2,3]:zeros[9,12] dst=f32[2,3]:is[2,2,2,-6,-6,-6]",
            "src=u8[0,3]:scales[1,1,2,3] dst=f32[0,3]",
            "src=f32[3,32,5,4] dst=s8[3,32,5,4]:last:scales[1,0.01,0.003,0.02]",
            "src=u8[6,6]:scales[0,0.1,0.3,0.2]:zeros[131,90] dst=u8[6,6]:scales[1,0.1,0.3,0.2]:zeros[131,90]",
            "src=u8[5,757]:strides[0,1]:scales[0,0.1,0.3,0.2] dst=f32[5,757]",
            "src=u8[757]:q[0.3,7]",
        },
    .features =
        {
            // Ties, the edge of overflow, and subnormals.
            "src=f32[7]:is[2049,2051,65519,65520,-inf,nan,6e-8] dst=f16[7]:is[2048,2052,65504,inf,-inf,nan,6e-8]",
            "src=f16[99]:in[-0.0001,0.0001] dst=f32[99]",
            "src=f32[6]:is[257,259,-257.00003,inf,-inf,nan] dst=bf16[6]:is[256,260,-258,inf,-inf,nan]",
            "src=f32[2]:is[3.3961773e38,3.3961776e38] dst=bf16[2]:is[3.3895314e38,inf]",
            "src=f32[99]:in[-2e-38,2e-38] dst=bf16[99]",
            "src=bf16[99]:in[-2e-38,2e-38] dst=f32[99]",
            "src=bf16[5]:is[65280,65536,1e-10,-inf,nan] dst=f16[5]:is[65280,inf,0,-inf,nan]",
            "src=f16[3]:is[257,65504,6e-8] dst=bf16[3]:is[256,65536,5.9604645e-8]",
            "src=bf16[5]:is[-1.9,3e9,-inf,nan,256] dst=s32[5]:is[-1,2147483647,-2147483648,0,256]",
            "src=s32[3]:is[257,259,16842753] dst=bf16[3]:is[256,260,16908288]", // By way of f32, the last is a tie.
            "src=s16[99]:q[3.3,-1000] dst=bf16[99]",
            "src=bf16[99]:in[-400,400] dst=s16[99]:q[0.01,77]",
            "src=f32[5]:is[-1.9,3e9,-3e9,nan,2147483520] dst=s32[5]:is[-1,2147483647,-2147483648,0,2147483520]",
            "src=f32[99]:in[-2e19,2e19] dst=s64[99]",
            "src=f16[99]:in[-300,300] dst=s8[99]",
            "src=s32[3]:is[16777217,16777219,-5] dst=f32[3]:is[16777216,16777220,-5]",
            "src=s64[99]:in[-5e9,5e9] dst=s32[99]",
            "src=s64[19]:is[4294967301,2147483648,-1] saturate=false dst=s32[19]:is[5,-2147483648,-1]",
            "src=s16[17,19]:t saturate=false dst=s8[17,19]",
            "src=s32[99] dst=s64[99]",
            "src=s8[99] dst=u8[99]",
            "src=u8[99] dst=s8[99]",
            "src=s16[99] dst=f16[99]",
            "src=u8[4]:is[128,130,255,0]:q[2,128] dst=u8[4]:q[0.5,10]:is[10,18,255,0]",
            "src=u8[99]:q[0.3,128] dst=s8[99]:q[0.3,0]",
            "src=u8[99]:q[0.3,128] dst=s8[99]",
            "src=s16[99]:q[3.3,-1000] dst=f16[99]",
            "src=f16[99]:in[-400,400] dst=s16[99]:q[0.01,77]",
            "src=s32[99]:scales[0,0.001,0.003] dst=f32[99]",
            "src=f32[99]:in[-3e6,3e6] dst=s32[99]:q[0.001,0]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[2,3] dst=f32[3,2]", "dst"},
            {"src=f32[2,3] dst=f32[2,3]:strides[2,1]", "dst"},
            {"src=f32[3]:q[1,0] dst=u8[3]", "src"},
            {"src=f32[3] dst=u8[3]:q[0,0]", "dst"},
            {"src=f32[3] dst=s8[3]:q[1,128]", "dst"},
            {"src=f32[3] dst=u8[3]:scales[1,1,2,3]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::copy_test
