#include "reference/activation.hpp"
#include "reference/quantized/quantization.hpp"
#include "reference/status.hpp"

#include <cleat/tensor/binary.hpp>

namespace cleat::test::binary_test {
namespace {

Real combine(BinaryKind kind, Real a, Real b) {
    switch (kind) {
    case BinaryKind::add: return a + b;
    case BinaryKind::sub: return a - b;
    case BinaryKind::mul: return a * b;
    case BinaryKind::div: return a / b;
    case BinaryKind::min: return min(a, b);
    case BinaryKind::max: return max(a, b);
    case BinaryKind::pow: return pow(a, b);
    case BinaryKind::prelu: return a.value < 0 ? a * b : a;
    case BinaryKind::fmod: return std::fmod(a.value, b.value);
    case BinaryKind::mod:
        return Real{std::fmod(a.value, b.value)} + (std::fmod(a.value, b.value) * b.value < 0 ? b : 0);
    default: throw std::logic_error{"this kind has no reference for floats"};
    }
}

/// `value` modulo 2 to the width of the type.
double wrapped(DataType type, std::uint64_t value) {
    return type == DataType::s32 ? static_cast<std::int32_t>(value)
                                 : static_cast<double>(static_cast<std::int64_t>(value));
}

std::uint64_t combine_integers(BinaryKind kind, std::int64_t a, std::int64_t b) {
    const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);
    switch (kind) {
    case BinaryKind::add: return x + y;
    case BinaryKind::sub: return x - y;
    case BinaryKind::mul: return x * y;
    case BinaryKind::div: return b == 0 ? 0 : b == -1 ? 0 - x : static_cast<std::uint64_t>(a / b);
    case BinaryKind::min: return a < b ? x : y;
    case BinaryKind::max: return a > b ? x : y;
    case BinaryKind::pow: return std::llrint(std::trunc(std::pow(a, b)));
    case BinaryKind::fmod: return b == 0 || b == -1 ? 0 : a % b;
    case BinaryKind::mod: return b == 0 || b == -1 ? 0 : (a % b + b) % b;
    case BinaryKind::bitwise_and: return x & y;
    case BinaryKind::bitwise_or: return x | y;
    case BinaryKind::bitwise_xor: return x ^ y;
    case BinaryKind::shift_left: return y < 64 ? x << y : 0;
    case BinaryKind::shift_right: return a >> std::min<std::uint64_t>(y, 63);
    default: throw std::logic_error{"this kind has no reference for integers"};
    }
}

Expected integer_reference(BinaryKind kind, const HostTensor& a, const HostTensor& b) {
    return tabulate(a.type, broadcast(a.shape, b.shape), [&](const Dims& index) {
        return wrapped(a.type, combine_integers(kind, std::llrint(a[index]), std::llrint(b[index])));
    });
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<BinaryOptions>();
    if (const DataType type = problem[Slot::a].type; type == DataType::s32 || type == DataType::s64)
        return {{Slot::dst, integer_reference(options.kind, problem[Slot::a], problem[Slot::b])},
                {Slot::status, first_fault(problem[Slot::b], [](double divisor) { return divisor == 0; })}};
    const Array<Real> a = dequantized(problem, Slot::a), b = dequantized(problem, Slot::b);
    const auto element = [&](const Dims& index) {
        return activate(options.activation, combine(options.kind, a[index], b[index]));
    };
    return {{Slot::dst, quantized(problem, Slot::dst, tabulate(a.type, broadcast(a.shape, b.shape), element))}};
}

std::string random_case(Draw& draw) {
    const bool is_quantized = draw.chance(0.3), is_integer = !is_quantized && draw.chance(0.3);
    const char* const type = is_quantized ? draw.byte_type()
                             : is_integer ? draw.pick({"s32", "s64"})
                                          : draw.float_type();
    const char* const kind = is_integer || draw.chance(0.75) ? draw.pick({"add", "sub", "mul", "div", "min", "max"})
                                                             : draw.pick({"add activation=relu", "prelu"});
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 4, 6}), 20000);
    const Dims a = draw.chance(0.6) ? shape : draw.narrowed(shape), b = draw.chance(0.4) ? shape : draw.narrowed(shape);
    std::string text = fmt::format("kind={}", kind);
    for (const auto& [slot, dims] : {std::pair{"a", a}, {"b", b}, {"dst", broadcast(a, b)}})
        text += fmt::format(" {}={}[{}]{}", slot, type, commas(dims), is_quantized ? draw.quantization(type) : "");
    return text;
}

const RegisteredSuite suite{{
    .name = "binary",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"a=f32[3,37] b=f32[3,37] kind=sub", "a=f16[2,3,16] b=f16[3,1] kind=sub activation=relu",
                 "a=u8[3,37]:q[0.1,131] b=u8[3,37]:q[0.07,90] dst=u8[3,37]:q[0.2,128] kind=sub",
                 "a=s64[3,37] b=s64[3,37]:in[-4,4] kind=div status=s64[2]"},
    .edges =
        {
            "a=f32[0,3] b=f32[3] kind=sub",
            "a=f32[1] b=f32[2,0] kind=sub",
            "a=f32[] b=f32[] kind=sub",
            "a=f32[] b=f32[757] kind=sub",
            "a=f32[257,1] b=f32[129] kind=sub",
            "a=f32[2,16,5,4]:last b=f32[16,1,1] kind=sub",
            "a=f32[2,16,5,4]:last b=f32[2,16,5,4] kind=sub",
            "a=f32[2,1,2,1,2,1,2,1] b=f32[3,1,3,1,3,1,3] kind=sub",
            "a=f32[33]:is[nan,1,2] b=f32[33]:is[1,nan,-inf] kind=max dst=f32[33]:is[nan,nan,2]",
            "a=u8[4]:is[130,126,255,0]:q[1,128] b=u8[4]:is[12,7,0,255]:q[0.5,10] dst=u8[4]:q[0.5,100]:is[102,99,255,0] "
            "kind=sub",
            "a=s8[2,32,5,4]:last:q[0.1,-5] b=s8[32,1,1]:q[0.03,127] kind=sub activation=relu6",
            "a=u8[757] b=u8[] kind=sub",
            "a=s32[19]:is[7,-7,7,-7,5,0,-2147483648] b=s32[19]:is[2,2,-2,-1,0,0,-1] kind=div "
            "dst=s32[19]:is[3,-3,-3,7,0,0,-2147483648]",
            "a=s64[757] b=s64[]:is[0] kind=div dst=s64[757]:is[0] status=s64[2]:is[0,0]",
            "a=s64[3] b=s64[3]:is[-1,1,-9223372036854775808] kind=div status=s64[2]:is[-1,0]",
        },
    .features =
        {
            "a=f32[999] b=f32[999]",
            "a=f32[999] b=f32[999] kind=mul activation=sigmoid",
            "a=f32[999] b=f32[999] kind=div",
            "a=f32[999]:is[1,-1,0] b=f32[]:is[0] kind=div dst=f32[999]:is[inf,-inf,nan]",
            "a=f32[999]:is[nan,1,2] b=f32[999]:is[1,nan,3] kind=min dst=f32[999]:is[nan,nan,2]",
            "a=f32[999]:in[0,9] b=f32[999]:in[-5,5] kind=pow",
            "a=f32[999]:is[-2,-2,0] b=f32[999]:is[3,0.5,0] kind=pow dst=f32[999]:is[-8,nan,1]",
            // No float holds these exponents.
            "a=f32[999]:is[-1,-1,-0,-2,nan] b=s64[999]:is[16777217,16777216,-1,-3,0] kind=pow "
            "dst=f32[999]:is[-1,1,-inf,-0.125,1]",
            "a=f32[999]:is[-1] b=s32[]:is[2147483647] kind=pow dst=f32[999]:is[-1]",
            "a=f32[999] b=f32[999] kind=prelu",
            "a=s8[999]:q[0.1,-5] b=s8[999]:q[0.03,9] dst=s8[999]:q[0.00390625,-128] kind=mul activation=sigmoid",
            "a=u8[999]:is[11,9,10]:q[1,10] b=u8[]:is[7]:q[1,7] kind=div dst=u8[999]:q[1,50]:is[255,0,50]",
            "a=u8[999]:q[0.1,200] b=u8[999]:q[0.3,20] kind=max", // The larger integer is not always the larger value.
            "a=s32[999]:is[2147483647,16777216] b=s32[]:is[1] dst=s32[999]:is[-2147483648,16777217]",
            "a=s32[999] b=s32[999] kind=sub",
            "a=s32[999] b=s32[999] kind=mul",
            "a=s32[999]:is[3,-2,-1,2,0,7] b=s32[999]:is[3,31,-3,-1,0,12] kind=pow "
            "dst=s32[999]:is[27,-2147483648,-1,0,1,956385313]",
            "a=s32[999]:is[-7,7,7,5,-2147483648] b=s32[999]:is[3,-3,3,0,-1] kind=mod dst=s32[999]:is[2,-2,1,0,0] "
            "status=s64[2]:is[3,0]",
            "a=s64[999] b=s64[999]:in[-9,9] kind=fmod",
            "a=f32[999]:in[-99,99] b=f32[999] kind=mod",
            "a=f32[999]:in[-99,99] b=f32[999] kind=fmod",
            "a=s32[999] b=s32[999] kind=bitwise_and",
            "a=s32[999] b=s32[999] kind=bitwise_or",
            "a=s32[999] b=s32[999] kind=bitwise_xor",
            "a=s32[999] b=s32[999]:in[-3,70] kind=shift_left",
            "a=s64[999] b=s64[999]:in[-3,70] kind=shift_right",
        },
    .random_case = random_case,
    .refusals =
        {
            {"a=f32[2,3] b=f32[2] dst=f32[2,3]", "b"},
            {"a=f32[0] b=f32[2] dst=f32[0]", "b"},
            {"a=f32[3] b=s32[3] dst=f32[3]", "b"},
            {"a=f32[3] b=f32[3] dst=f32[3] kind=div status=s64[2]", "status"},
            {"a=s16[3] b=s16[3] dst=s16[3]", "a"},
            {"a=s64[3] b=s32[3] dst=s64[3]", "b"},
            {"a=s32[3] b=s32[3] dst=f32[3]", "dst"},
            {"a=s32[3]:q[0.5,0] b=s32[3] dst=s32[3]", "a"},
            {"a=s32[3] b=s32[3] dst=s32[3]:q[0.5,0]", "dst"},
            {"a=f32[3] b=f32[3] dst=f32[3] kind=shift_left", "kind"},
            {"a=s32[3] b=s32[3] dst=s32[3] kind=prelu", "kind"},
            {"a=s32[3] b=s32[3] dst=s32[3] activation=relu", "activation"},
            {"a=f32[3] b=f32[3] dst=f32[2,3]", "dst"},
            {"a=f32[3] b=f32[3] dst=s32[3]", "dst"},
            {"a=u8[3]:q[1,0] b=f32[3] dst=u8[3]:q[1,0]", "b"},
            {"a=s16[3]:q[1,0] b=s16[3]:q[1,0] dst=s16[3]:q[1,0]", "a"},
            {"a=u8[3]:q[1,0] b=u8[3]:q[1,0] dst=f32[3]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::binary_test
