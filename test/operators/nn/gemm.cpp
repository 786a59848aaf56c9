#include "random/random_product.hpp"
#include "reference/activation.hpp"
#include "reference/matrix.hpp"
#include "support/suite.hpp"

#include <cleat/nn/gemm.hpp>

namespace cleat::test::gemm_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<GemmOptions>();
    const HostTensor &a = problem[Slot::a], &b = problem[Slot::b];
    const HostTensor* const c = problem.find(Slot::c);
    const std::int64_t rows = a.shape.end()[options.trans_a ? -1 : -2];
    const std::int64_t depth = a.shape.end()[options.trans_a ? -2 : -1];
    const std::int64_t columns = b.shape.end()[options.trans_b ? -2 : -1];
    const Products products = problem.products(Slot::a, options.math);

    const auto element = [&](const Dims& index) {
        const std::int64_t m = index.end()[-2], n = index.back();
        const Matrix left{a, index, options.trans_a}, right{b, index, options.trans_b};
        Sum sum{products};
        for (std::int64_t k = 0; k < depth; ++k)
            sum.add_product(options.alpha * left(m, k) * right(k, n));
        if (c && options.beta != 0)
            sum.add(options.beta * (*c)[index]);
        return activate(options.activation, sum.total());
    };
    const Dims shape = with_matrix(broadcast(batch_of(a.shape), batch_of(b.shape)), rows, columns);
    return {{Slot::dst, tabulate(a.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const ProductSizes sizes{draw};
    const bool trans_a = draw.chance(0.3), trans_b = draw.chance(0.5);
    const Dims c = draw.narrowed(sizes.dst);

    std::string text =
        fmt::format("a={0}[{1}] b={0}[{2}] trans_a={3} trans_b={4}", type,
                    commas(with_matrix(sizes.a_batch, sizes.rows, sizes.depth, trans_a)),
                    commas(with_matrix(sizes.b_batch, sizes.depth, sizes.columns, trans_b)), trans_a, trans_b);
    if (draw.chance(0.6))
        text += fmt::format(" c={}[{}] beta={}", type, commas(c), draw.pick({1.0, -0.5, 0.0}));
    text += draw.pick({"", " alpha=0.3", " alpha=-2"});
    text += draw.math();
    return text + draw.pick({"", "", " activation=relu", " activation=clip,-0.5,2", " activation=silu"});
}

const RegisteredSuite suite{{
    .name = "gemm",
    .reference = reference,
    .mixes_floats = true,
    .contract =
        {
            "a=f32[2,7,13] b=f32[13,19] c=f32[2,7,19] alpha=0.5 beta=2",
            "a=f32[4,24] b=f32[24,16] c=f32[16] activation=relu",
            "a=f32[4,24] b=f32[24,16] c=f32[4,16] activation=relu",
            "a=f32[3,263] b=f32[263,5]", // deep enough to be split
        },
    .edges =
        {
            "a=f32[2,2]:is[1,2,3,4] b=f32[2,2]:is[5,6,7,8] c=f32[2,2]:is[nan] beta=0 dst=f32[2,2]:is[19,22,43,50]",
            "a=f32[2,2]:is[1,2,3,4]:align[4] b=f32[2,2]:is[5,6,7,8]:align[4] dst=f32[2,2]:is[19,22,43,50]:align[4]",
            "a=f32[4,4]:is[1] b=f32[4,5]:is[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19] "
            "dst=f32[4,5]:is[30,34,38,42,46]",
            // An infinity stays in its own row, so a ragged tile is not padded by multiplying with zero.
            "a=f32[2,3]:is[1,2,3,inf,1,1] b=f32[3,3]:is[1] dst=f32[2,3]:is[6,6,6,inf,inf,inf]",
            "a=f32[0,3] b=f32[3,5]",
            "a=f32[3,5] b=f32[5,0]",
            "a=f32[0,3,5] b=f32[5,7]",
            "a=f32[3,0] b=f32[0,5] dst=f32[3,5]:is[0]",
            "a=f32[3,0] b=f32[0,5]:const c=f32[5] beta=2",
            "a=f32[1,1] b=f32[1,1] c=f32[]",
            "a=f32[1,757] b=f32[757,131]",
            "a=f32[757,31] b=f32[31,1] c=f32[757,1]",
            "a=f32[129,17] b=f32[17,257] c=f32[129,1]",
            "a=f32[257,33] b=f32[33,127]:const activation=relu6",
            // One row, by packed weights that a CPU takes in several blocks.
            "a=f32[1,2100] b=f32[2100,150]:const",
            "a=f32[1,5] b=f32[5,4200]:const",
            "a=f32[128,64] b=f32[64,128]",
            "a=f32[132,72] b=f32[72,260] c=f32[132,260]",
            "a=f32[2,36,2056] b=f32[2056,40] c=f32[40] alpha=0.25 activation=relu",
            "a=f32[2,1,3,5,7] b=f32[3,1,7,9] c=f32[2,3,1,1,9]",
            "a=f32[2,1,2,1,2,1,3,5] b=f32[1,2,1,2,1,2,5,3]",
            "a=f32[37,67] b=f32[131,37] trans_a=1 trans_b=1",
            "a=f16[4,1032] b=f16[72,1032] c=f16[72] trans_b=1",
            "a=f16[136,40] b=f16[72,40] c=f16[136,72] trans_b=1 activation=relu",
            "a=f16[4,40]:in[-300,300] b=f16[72,40]:in[-300,300] c=f32[4,72] dst=f32[4,72] trans_b=1",
            // The partial sums are past the largest f16.
            "a=f16[1,8]:is[60000] b=f16[8,8]:is[2,2,2,2,-2,-2,-2,-2] trans_b=1 dst=f16[1,8]:is[0]",
        },
    .features = {"a=f32[9,11] b=f32[11,13] c=f32[13] activation=gelu", "a=f32[40,4] b=f32[40,8] trans_a=1"},
    .random_case = random_case,
    .refusals =
        {
            {"a=f32[2,3] b=f32[4,5] dst=f32[2,5]", "b"},
            {"a=f32[2,3] b=f32[3,5] dst=f32[2,5] trans_b=1", "b"},
            {"a=f32[3] b=f32[3,5] dst=f32[5]", "a"},
            {"a=f32[2,2,3] b=f32[3,3,5] dst=f32[3,2,5]", "b"},
            {"a=f32[2,3] b=s8[3,5] dst=f32[2,5]", "b"},
            {"a=s32[2,3] b=s32[3,5] dst=s32[2,5]", "a"},
            {"a=f32[2,3] b=f32[3,5] c=f32[2] dst=f32[2,5]", "c"},
            {"a=f32[2,3] b=f32[3,5] c=f32[4,2,5] dst=f32[2,5]", "c"},
            {"a=f32[2,3] b=f32[3,5] dst=f32[5,2]", "dst"},
            {"a=f32[2,3] b=f32[3,5] dst=s32[2,5]", "dst"},
            {"a=f32[2,2] b=f32[2,2] dst=f32[2,2] alpha=inf", "alpha"},
            {"a=f32[2,2] b=f32[2,2] dst=f32[2,2] beta=nan", "beta"},
            {"a=f32[65536,1] b=f32[1,65536] dst=f32[65536,65536]", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::gemm_test
