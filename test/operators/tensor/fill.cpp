#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/fill.hpp>

namespace cleat::test::fill_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<FillOptions>();
    const TensorInfo& dst = problem.operands.at(Slot::dst);
    const Dims& shape = options.shape.empty() ? dst.shape : options.shape;
    const double value =
        dst.quantization.empty() ? options.value : Affine{dst}.quantize(static_cast<float>(options.value));
    return {{Slot::dst, tabulate(dst.type, shape, [&](const Dims&) { return value; })}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(draw.pick({1, 2, 3, 5}), 20000);
    return fmt::format("dst={}[{}] value={}", type, commas(shape), draw.between(0, 127));
}

const RegisteredSuite suite{{
    .name = "fill",
    .reference = reference,
    .contract = {"dst=f32[3,37] value=0.1", "dst=u8[2,3,16] value=7"},
    .edges =
        {
            "dst=f32[3,0]",
            "dst=f32[]",
            "shape=757,2 value=-3",
            "dst=f32[257,129] value=-inf",
            "dst=f32[5] value=nan",
            "dst=f16[757] value=0.1",
            "dst=f16[3] value=1e-7",
            "dst=f16[3] value=2049.0000001", // Rounding to f32 first would make it a tie.
            "dst=bf16[757]:is[0.10009765625] value=0.1",
            "dst=bf16[3]:is[256] value=257",
            "dst=bf16[3]:is[258] value=257.0000001",
            "dst=bf16[3] value=-1e-39",
            "dst=bf16[3]:is[inf] value=3.4e38",
            "dst=bf16[3]:is[-inf] value=-1e300",
            "dst=bf16[3] value=nan",
            "dst=s8[33] value=-128",
            "dst=s16[33] value=32767",
            "dst=s32[33] value=-2147483647",
            "dst=s64[33] value=-9007199254740991",
            "dst=u8[33]:q[0.5,128]:is[128]",
            "dst=u8[33]:q[0.5,11]:is[13] value=1.25",
            "dst=s8[33]:q[0.1,-5]:is[-42] value=-3.68",
            "dst=u8[33]:q[0.5,128]:is[255] value=1000",
            "dst=s16[33]:q[0.5,7]:is[-32768] value=-inf",
            "dst=s32[33]:q[0.25,0]:is[4000002] value=1000000.5",
        },
    .random_case = random_case,
    .refusals =
        {
            {"dst=u8[3] value=256", "value"},
            {"dst=u8[3] value=-1", "value"},
            {"dst=s32[3] value=0.5", "value"},
            {"dst=s32[3] value=nan", "value"},
            {"dst=s64[3] value=9223372036854775808", "value"},
            {"dst=s64[3] value=-9223372036854775809", "value"},
            {"dst=f32[3] shape=4", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::fill_test
