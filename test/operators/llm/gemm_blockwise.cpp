#include "reference/activation.hpp"
#include "reference/quantized/blockwise.hpp"

#include <cleat/llm/gemm_blockwise.hpp>

namespace cleat::test::gemm_blockwise_test {
namespace {

/// It may be rounded to the type of a.
Real as_factor(Real weight, DataType type) {
    const double size = std::abs(weight.value);
    return {weight.value, weight.error + (type == DataType::f16    ? 0x1p-11 * size + 0x1p-25
                                          : type == DataType::bf16 ? 0x1p-8 * size
                                                                   : 0)};
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<GemmBlockwiseOptions>();
    const HostTensor& a = problem[Slot::a];
    const HostTensor* const c = problem.find(Slot::c);
    const QuantizedMatrix b{problem.inputs, Slot::b, {options.bits, options.block_size}};
    const auto element = [&](const Dims& index) {
        Sum sum{problem.products(Slot::a, Math::f32)};
        Dims at = index;
        for (at.back() = 0; at.back() < a.shape.back(); ++at.back())
            sum.add_product(a[at] * as_factor(b(index.back(), at.back()), a.type));
        if (c != nullptr)
            sum.add((*c)[index]);
        return activate(options.activation, sum.total());
    };
    Dims shape = a.shape;
    shape.back() = b.codes.shape[0];
    const TensorInfo* const dst = problem.operands.find(Slot::dst);
    return {{Slot::dst, tabulate(dst != nullptr ? dst->type : a.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const std::int64_t rows = draw.pick({1, 0, 0}) == 1 ? 1 : draw.between(2, 20), columns = draw.size(70),
                       depth = draw.size(700);
    return fmt::format("a={}[{},{},{}] {}{}", type, draw.pick({1, 2}), rows, depth,
                       random_blocks(draw, "b", type, columns, depth),
                       draw.chance(0.5) ? fmt::format(" c={}[{}]", type, columns) : "");
}

Refusal refusal(std::string_view change, const char* culprit) {
    return {fmt::format("a=f32[3,64] b=u8[5,2,16] scales=f32[5,2] dst=f32[3,5] {}", change), culprit};
}

const RegisteredSuite suite{{
    .name = "gemm_blockwise",
    .reference = reference,
    .contract = {"a=f32[3,96] b=u8[9,3,16] scales=f32[9,3] zero_points=u8[9,2] c=f32[3,9] activation=relu"},
    .edges =
        {
            // The first code has the low bits, and the zero point is 8.
            "a=f32[1,16]:is[1,100,0,0,0,0,0,0,0,0,0,0,0,0,0,0] b=u8[1,1,8]:is[169] scales=f32[1,1]:is[0.5] "
            "block_size=16 dst=f32[1,1]:is[100.5]",
            "a=f32[1,2048]:is[1] b=u8[1,8,128]:is[34] scales=f32[1,8]:is[0.5] zero_points=u8[1,4]:is[51] "
            "block_size=256 dst=f32[1,1]:is[-1024]",
            "a=f32[2,7,50] b=u8[70,2,32] scales=f32[70,2] zero_points=f32[70,2]:in[100,150] bits=8",
            // Longer than what a CPU stages at a time.
            "a=f32[1,16500] b=u8[35,516,16] scales=f32[35,516]",
            "a=f32[3,4200] b=u8[9,132,16] scales=f32[9,132] zero_points=u8[9,66]",
            "a=f32[3,0] b=u8[9,0,16] scales=f32[9,0] zero_points=u8[9,0] c=f32[3,9] activation=relu",
            "a=f32[0,32] b=u8[5,1,16] scales=f32[5,1]",
        },
    .features =
        {
            "a=f16[2,64] b=u8[9,2,16] scales=f32[9,2] c=bf16[9] dst=f32[2,9]",
        },
    .random_case = random_case,
    .refusals =
        {
            refusal("a=f32[64]", "a"),
            refusal("a=f32[3,65]", "b"),
            refusal("a=s8[3,64]", "a"),
            refusal("b=s8[5,2,16]", "b"),
            refusal("b=u8[5,32]", "b"),
            refusal("bits=8", "b"),
            refusal("bits=2", "bits"),
            refusal("block_size=24", "block_size"),
            refusal("block_size=512", "block_size"),
            refusal("scales=f32[10]", "scales"),
            refusal("scales=u8[5,2]", "scales"),
            refusal("zero_points=u8[5,2]", "zero_points"),
            refusal("zero_points=s32[5,2]", "zero_points"),
            refusal("c=f32[3]", "c"),
        },
}};

} // namespace
} // namespace cleat::test::gemm_blockwise_test
