#include "random/random_product.hpp"
#include "reference/matrix.hpp"
#include "reference/quantized/output_stage.hpp"

#include <cleat/nn/gemm_lowp.hpp>

namespace cleat::test::gemm_lowp_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<GemmLowpOptions>();
    const HostTensor a = centered(problem, Slot::a), b = centered(problem, Slot::b);
    const HostTensor* const bias = problem.find(Slot::bias);
    const OutputStage stage{problem, Slot::a, Slot::b, options};

    const auto element = [&](const Dims& index) {
        const std::int64_t m = index.end()[-2], n = index.back();
        const Matrix left{a, index, false}, right{b, index, options.trans_b};
        Sum sum;
        for (std::int64_t k = 0; k < a.shape.back(); ++k)
            sum.add(left(m, k) * right(k, n));
        if (bias)
            sum.add((*bias)(n));
        return stage(sum, n);
    };
    const Dims batch = broadcast(batch_of(a.shape), batch_of(b.shape));
    const Dims shape = with_matrix(batch, a.shape.end()[-2], b.shape.end()[options.trans_b ? -2 : -1]);
    return {{Slot::dst, tabulate(stage.type(), shape, element)}};
}

std::string random_case(Draw& draw) {
    const ProductSizes sizes{draw};
    const bool trans_b = draw.chance(0.5);
    const auto types = ProductTypes::quantized(draw, sizes.depth, sizes.b_batch.size() + (trans_b ? 0 : 1));
    const std::string text = fmt::format(
        "a={} b={} dst={} trans_b={} {}", types.input.of(with_matrix(sizes.a_batch, sizes.rows, sizes.depth)),
        types.weights.of(with_matrix(sizes.b_batch, sizes.depth, sizes.columns, trans_b)), types.dst.of(sizes.dst),
        trans_b, types.options);
    return draw.chance(0.6) ? text + " bias=" + types.bias.of({sizes.columns}) : text;
}

const RegisteredSuite suite{{
    .name = "gemm_lowp",
    .reference = reference,
    .contract =
        {
            "a=u8[2,7,13]:q[0.02,131] b=s8[13,19]:scales[1,0.01,0.03,0.02]:zeros[0,-7,3,12,1] "
            "bias=s32[19]:in[-9000,9000] dst=u8[2,7,19]:q[0.2,120]",
            "a=u8[3,1031]:q[1,100] b=s8[1031,5]:q[1,-3]", // deep enough to be split
        },
    .edges =
        {
            // Sums that no f32 holds, and sums that wrap.
            "a=u8[5,33001]:is[255] b=s8[33001,5]:is[127]:q[1,-128] dst=s32[5,5]:is[2145890025]",
            "a=u8[3,70001]:is[255] b=s8[70001,5]:is[-128] dst=s32[3,5]:is[2010134656]",
            // A sum that is requantized does not, whether by its length or by its bias.
            "a=u8[3,70001]:is[255] b=s8[70001,5]:is[-128] dst=u8[3,5]:q[33554432,100]:is[32]",
            "a=u8[3,2]:is[100] b=s8[2,16]:is[100,-100] bias=s32[16]:is[2147483548,-2147483548] "
            "dst=u8[3,16]:q[33554432,100]:is[164,36]",
            "a=u8[0,3] b=s8[3,5]",
            "a=u8[3,5] b=s8[5,0]",
            "a=u8[0,3,5] b=s8[5,7]:scales[1,1,2]",
            // A ragged tile is padded with the zero point, or not summed at all.
            "a=u8[129,17]:q[1,255] b=s8[17,257]:q[1,-128] bias=s32[257] activation=relu",
            "a=u8[1,757]:q[0.1,128] b=s8[757,131]:scales[1,0.1]:zeros[1,-2,3] dst=u8[1,131]:q[40,128]",
            "a=u8[35,2057]:q[0.01,128] b=s8[2057,41]:scales[1,0.01,0.02,0.005]:zeros[2,-1]:const "
            "bias=s32[41]:in[-1e5,1e5] dst=u8[35,41]:q[0.5,100] activation=relu",
            "a=s8[132,80]:q[0.01,-5] b=s8[272,80]:scales[0,0.01,0.02,0.005]:const bias=s32[272]:in[-9000,9000]:const "
            "dst=s8[132,272]:q[0.07,-20] trans_b=1 activation=relu6",
        },
    .features =
        {
            "a=u8[1,33001]:is[0]:q[1,255] b=s8[33001,5]:is[127]:q[1,-128]:const dst=s32[1,5]:is[-2145890025]",
            "a=u8[1,1]:is[1] b=s8[1,1]:is[1] bias=s32[1]:is[2147483647] dst=s32[1,1]:is[-2147483648]",
            "a=u8[3,0]:q[1,9] b=s8[0,5]:q[1,9] dst=s32[3,5]:is[0]",
            "a=u8[3,0]:q[1,9] b=s8[0,5]:q[1,9]:const bias=s32[5]:in[-300,300] dst=u8[3,5]:q[3,128]",
            "a=u8[757,31]:q[1,3] b=s8[31,1]:q[1,5]",
            "a=u8[2,1,3,5,7]:q[1,77] b=s8[3,1,7,9]:scales[3,1,2]:zeros[5,-9,0,127]:const",
            "a=u8[1,2]:is[130,126]:q[1,128] b=u8[2,1]:is[12,7]:q[1,10] dst=s32[1,1]:is[10]",
            // The sum is 7984, and these scales make the multiplier 1583594044 / 2^40.
            "a=u8[1,2]:is[100,84]:q[0.159870014,0] b=s8[2,1]:is[79,1] dst=u8[1,1]:q[111,0]:is[11]",
            "a=u8[1,2]:is[100,84]:q[0.159870014,0] b=s8[2,1]:is[79,1] dst=u8[1,1]:q[111,0]:is[12] rounding=fixed_point",
            // Ties under a multiplier of 1/6, which no m holds exactly; then of 1/10, whose m errs the other way.
            "a=u8[1,1]:is[3] b=s8[1,7]:is[1,3,5,7,-1,-3,-5] dst=u8[1,7]:q[6,11]:is[11,13,13,15,11,9,9]",
            "a=u8[1,1]:is[3] b=s8[1,7]:is[1,3,5,7,-1,-3,-5] dst=u8[1,7]:q[6,11]:is[12,13,14,15,10,9,8] "
            "rounding=fixed_point",
            "a=u8[1,1]:is[5] b=s8[1,7]:is[1,3,5,7,-1,-3,-5] dst=u8[1,7]:q[10,11]:is[11,13,13,15,11,9,9]",
            // With no shift, only the first of fixed_point's roundings is left, whose ties go up.
            "a=u8[1,1]:is[1] b=s8[1,5]:is[1,3,-1,-3,-5] dst=u8[1,5]:q[2,10]:is[11,12,10,9,8] rounding=fixed_point",
            "a=u8[1,1]:is[1] b=s8[1,5]:is[1,3,-1,-3,-5] dst=u8[1,5]:q[2,10]:is[10,12,10,8,8]",
            // Whole vectors, which a CPU rounds in floats: one with ties among its lanes, then one without.
            "a=u8[9,1]:is[3] "
            "b=s8[1,32]:is[1,2,3,4,-1,-2,-3,-4,5,6,7,8,-5,-6,-7,-8,2,4,6,8,-2,-4,-6,-8,0,0,2,2,4,4,6,6] "
            "dst=u8[9,32]:q[6,11]:is[11,12,13,13,11,10,9,9,13,14,15,15,9,8,7,7,12,13,14,15,10,9,8,7,11,11,12,12,13,13,"
            "14,14]",
            "a=u8[19,5]:in[0,9] b=s8[5,67]:in[-9,9]:scales[1,1,3,2,0.5] dst=s8[19,67]:q[6,-3]",
            "a=u8[19,5]:in[0,9] b=s8[5,67]:in[-9,9]:scales[1,1,3,2,0.5] dst=s8[19,67]:q[6,-3] rounding=fixed_point",
            // Multipliers above 1, at 1, just below it, and far beyond any shift; one for each column.
            "a=u8[9,3]:in[0,5]:q[1,2] b=s8[3,7]:in[-4,4]:scales[1,1.5,2.7,11,1,0.99999994,1e12,1e-12] "
            "dst=u8[9,7]:q[1,128]",
            "a=u8[9,3]:in[0,5]:q[1,2] b=s8[3,7]:in[-4,4]:scales[1,1.5,2.7,11,1,0.99999994,1e12,1e-12] "
            "dst=u8[9,7]:q[1,128] rounding=fixed_point",
            // This multiplier rounds up to an m of 2^31.
            "a=u8[3,3]:in[0,9]:q[1.00000012,4] b=s8[3,7]:in[-9,9]:q[0.99999988,0] dst=u8[3,7]:q[1,128]",
            // The ends of s32, under the smallest multipliers that matter, and under ones that overflow it.
            "a=u8[3,1]:is[0] b=s8[1,7]:scales[1,5e-8,5e-8,4e-10,4e-10,3,3,2e-10] "
            "bias=s32[7]:is[2147483647,-2147483648] "
            "dst=u8[3,7]:q[1,128]:is[235,21,129,127,255,0,128]",
            "a=u8[3,1]:is[0] b=s8[1,7]:scales[1,5e-8,5e-8,4e-10,4e-10,3,3,2e-10] "
            "bias=s32[7]:is[2147483647,-2147483648] "
            "dst=u8[3,7]:q[1,128]:is[235,21,129,127,255,0,128] rounding=fixed_point",
            // Activations bound real values.
            "a=u8[1,1]:is[1] b=s8[1,5]:is[-9,-1,0,5,99] dst=u8[1,5]:q[0.5,10]:is[10,10,10,20,208] activation=relu",
            "a=u8[1,1]:is[1] b=s8[1,5]:is[-9,-1,0,5,99] dst=u8[1,5]:q[0.5,10]:is[10,10,10,20,22] activation=relu6",
            "a=u8[1,1]:is[1] b=s8[1,5]:is[-9,-1,0,5,99] dst=u8[1,5]:q[0.5,10]:is[6,8,10,17,17] "
            "activation=clip,-2.2,3.3",
            "a=u8[1,1]:is[3] b=s8[1,5]:is[-9,-1,0,5,99] dst=u8[1,5]:q[0.5,10]:is[0,4,10,40,255] "
            "activation=clip,-1e30,1e30",
            "a=u8[1,1]:is[3] b=s8[1,5]:is[-9,-1,0,5,99] dst=u8[1,5]:is[0,0,0,15,255]",
            // The other mixes of types.
            "a=u8[23,1027]:q[0.01,250] b=u8[1027,35]:q[0.01,3]:const dst=s32[23,35]",
            "a=s8[23,38]:q[0.01,-128] b=s8[38,35]:q[0.01,127] dst=s32[23,35]",
            "a=s8[4,1040]:q[0.01,7] b=u8[72,1040]:q[0.01,130] dst=s16[4,72]:q[0.001,0] trans_b=1",
            "a=s8[9,11]:q[0.3,-128] b=u8[11,13]:q[0.7,255] dst=s16[9,13]:q[1.1,-300] rounding=fixed_point",
        },
    .random_case = random_case,
    .refusals =
        {
            {"a=u8[2,3]:q[0.5,0] b=s8[3,5] dst=s32[2,5]:q[1,0]", "dst"},
            {"a=u8[2,3] b=s8[3,5] bias=s32[5]:q[1,7] dst=s32[2,5]", "bias"},
            {"a=f32[2,3] b=f32[3,5] dst=s32[2,5]", "a"},
            {"a=s16[2,3] b=s8[3,5] dst=s32[2,5]", "a"},
            {"a=u8[2,3] b=s32[3,5] dst=s32[2,5]", "b"},
            {"a=u8[3] b=s8[3,5] dst=s32[5]", "a"},
            {"a=u8[2,3] b=s8[4,5] dst=s32[2,5]", "b"},
            {"a=u8[2,3] b=s8[3,5] dst=s32[2,5] trans_b=1", "b"},
            {"a=u8[2,2,3] b=s8[3,3,5] dst=s32[3,2,5]", "b"},
            {"a=u8[2,3]:scales[0,1,2] b=s8[3,5] dst=s32[2,5]", "a"},
            {"a=u8[2,3] b=s8[3,3]:scales[0,1,2,3] dst=s32[2,3]", "b"},
            {"a=u8[2,3] b=s8[3,3]:scales[1,1,2,3] dst=s32[2,3] trans_b=1", "b"},
            {"a=u8[2,3] b=s8[3,3,3]:scales[0,1]:zeros[1,2,3] dst=s32[3,2,3]", "b"},
            {"a=u8[2,3] b=s8[3,5] bias=f32[5] dst=s32[2,5]", "bias"},
            {"a=u8[2,3] b=s8[3,5] bias=s32[2] dst=s32[2,5]", "bias"},
            {"a=u8[2,3] b=s8[3,5] bias=s32[2,5] dst=s32[2,5]", "bias"},
            {"a=u8[2,3] b=s8[3,5] dst=s32[5,2]", "dst"},
            {"a=u8[2,3] b=s8[3,5] dst=f32[2,5]", "dst"},
            {"a=u8[2,3] b=s8[3,5] dst=s64[2,5]", "dst"},
            {"a=u8[2,3] b=s8[3,5] dst=u8[2,5]:scales[1,1,2]", "dst"},
            {"a=u8[2,3] b=s8[3,5] dst=u8[2,5] activation=sigmoid", "activation"},
            {"a=u8[2,3] b=s8[3,5] dst=s32[2,5] activation=relu6", "activation"},
            {"a=u8[2,3] b=s8[3,5] dst=s32[2,5] activation=clip,0,1", "activation"},
            {"a=u8[65536,1] b=s8[1,65536] dst=s32[65536,65536]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::gemm_lowp_test
