#include "reference/activation.hpp"
#include "support/suite.hpp"

#include <cleat/tensor/unary.hpp>

namespace cleat::test::unary_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<UnaryOptions>();
    const HostTensor& src = problem[Slot::src];
    Activation function{options.kind, options.min ? options.min : options.alpha,
                        options.max ? options.max : options.beta};
    if (const float largest = src.type == DataType::f16 ? 65504 : 3.3895314e38F;
        options.kind == UnaryKind::clip && src.type != DataType::f32)
        function = {options.kind, function.alpha.value_or(-largest), function.beta.value_or(largest)};
    if (options.gamma)
        function.beta = options.gamma;
    const auto element = [&](const Dims& index) {
        return activate(options.activation, activate(function, src[index]));
    };
    return {{Slot::dst, tabulate(src.type, src.shape, element)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.float_type();
    const char* const kind = draw.pick({"relu", "sigmoid", "gelu", "leaky_relu alpha=0.1", "exp activation=relu6"});
    return fmt::format("src={}[{}]:in[-8,8] kind={}", type, commas(draw.shape(draw.pick({1, 2, 3, 4, 6}), 20000)),
                       kind);
}

const RegisteredSuite suite{{
    .name = "unary",
    .reference = reference,
    .mixes_floats = true,
    .contract = {"src=f32[3,37] kind=linear alpha=2 beta=1", "src=f16[2,3,16] kind=linear alpha=-3 activation=relu",
                 "src=f32[19]:in[-1e-5,1e-5] kind=sin"},
    .edges =
        {
            "src=f32[0] kind=relu",
            "src=f32[3,0,2] kind=relu",
            "src=f32[] kind=relu",
            "src=f32[757] kind=relu",
            "src=f32[257,129] kind=relu",
            "src=f32[2,8,5,4]:last dst=f32[2,8,5,4] kind=relu",
            "src=f32[2,1,2,3,2,1,2,3]:t dst=f32[2,1,2,3,2,1,2,3] kind=relu",
            "src=f32[5,8]:strides[0,1] kind=relu",
            "src=f16[2]:is[60000,-60000] kind=linear alpha=2 dst=f16[2]:is[inf,-inf]",
        },
    .features =
        {
            "src=f32[999]",
            "src=bf16[3]:is[3e38,-3e38,nan] kind=linear alpha=2 dst=bf16[3]:is[inf,-inf,nan]",
            "src=f32[999]:in[-9,9] kind=relu6",
            "src=f32[999]:in[-1e30,1e30] kind=clip",
            "src=f32[2]:is[-inf,inf] kind=clip dst=f32[2]:is[-3.40282347e38,3.40282347e38]",
            "src=f16[2]:is[-inf,inf] kind=clip max=1 dst=f16[2]:is[-65504,1]",
            "src=f32[999] kind=clip min=-0.5",
            "src=f32[999] kind=clip max=0.25",
            "src=f32[999] kind=clip alpha=0.5 beta=-0.5",
            "src=f32[999] kind=leaky_relu",
            "src=f32[999] kind=leaky_relu alpha=3",
            "src=f32[999]:is[0.5,1,1.5,nan] kind=thresholded_relu dst=f32[999]:is[0,0,1.5,0]",
            "src=f32[999] kind=thresholded_relu alpha=-0.5",
            "src=f32[999]:in[-9,9] kind=elu",
            "src=f32[999]:in[-200,200] kind=elu alpha=2",
            "src=f32[999]:in[-9,9] kind=selu",
            "src=f32[999]:in[-9,9] kind=selu alpha=2 gamma=3",
            "src=f32[999]:in[-9,9] kind=celu",
            "src=f32[999]:in[-9,9] kind=celu alpha=2",
            "src=f32[999]:in[-9,9] kind=sigmoid",
            "src=f32[999]:in[-200,200] kind=sigmoid",
            "src=f32[999]:is[nan,inf,-inf,0,-3e38] kind=sigmoid dst=f32[999]:is[nan,1,0,0.5,0]",
            "src=f32[999]:in[-9,9] kind=hard_sigmoid",
            "src=f32[999]:in[-9,9] kind=hard_sigmoid alpha=0.5 beta=0.6",
            "src=f32[999]:in[-9,9] kind=hard_swish",
            "src=f32[999]:in[-9,9] kind=silu",
            "src=f32[999]:in[-9,9] kind=gelu",
            "src=f32[999]:in[-0.05,0.05] kind=gelu", // Where the tolerance is tightest.
            "src=f32[999]:in[-200,200] kind=gelu",
            "src=f32[999]:is[nan,inf,3e38,0] kind=gelu dst=f32[999]:is[nan,inf,3e38,0]",
            "src=f32[999]:in[-9,9] kind=gelu_tanh",
            "src=f32[999]:in[-200,200] kind=gelu_tanh",
            "src=f32[999]:in[-9,9] kind=mish",
            "src=f32[999]:in[-200,200] kind=mish",
            "src=f32[999]:in[-9,9] kind=tanh",
            "src=f32[999]:in[-0.001,0.001] kind=tanh",
            "src=f32[999]:in[-200,200] kind=tanh",
            "src=f32[999]:in[0.5,0.7] kind=tanh", // Where a CPU changes its formula.
            "src=f32[999]:is[nan,inf,-3e38,0] kind=tanh dst=f32[999]:is[nan,1,-1,0]",
            "src=f32[999]:in[-9,9] kind=scaled_tanh alpha=1.7 beta=0.6",
            "src=f32[999]:in[-9,9] kind=softplus",
            "src=f32[999]:in[-200,200] kind=softplus",
            "src=f32[999]:in[-9,9] kind=softsign",
            "src=f32[999] kind=linear",
            "src=f32[999] kind=abs",
            "src=f32[999] kind=neg",
            "src=f32[999]:is[-3,0,0.1] kind=sign dst=f32[999]:is[-1,0,1]",
            "src=f32[999] kind=square",
            "src=f32[999]:in[-1,99] kind=sqrt",
            "src=f32[999]:in[0,99] kind=rsqrt",
            "src=f32[999] kind=reciprocal",
            "src=f32[999]:in[-100,100] kind=exp",
            "src=f32[999]:in[-1,9] kind=log",
            "src=f32[999]:is[0,1,inf] kind=log dst=f32[999]:is[-inf,0,inf]",
            "src=f32[999]:in[-4,4] kind=erf",
            "src=f32[999]:in[-0.3,0.3] kind=erf",
            "src=f32[999]:is[nan,-inf,3e38,0] kind=erf dst=f32[999]:is[nan,-1,1,0]",
            "src=f32[999]:in[-99,99] kind=sin",
            "src=f32[999]:in[-99,99] kind=cos",
            // Small angles beside large ones.
            "src=f32[999]:is[1e-6,9e6,-1e-30,124,126,inf,nan,3e38,0.001] kind=sin",
            "src=f32[999]:is[1e-6,9e6,-1e-30,124,126,inf,nan,3e38,0.001] kind=cos",
            "src=f32[999]:is[1e-6,9e6,-1e-30,124,126,inf,nan,3e38,0.001] kind=tan",
            "src=f32[999]:in[-9,9] kind=tan",
            "src=f32[999]:in[-1.1,1.1] kind=asin",
            "src=f32[999]:in[-1.1,1.1] kind=acos",
            "src=f32[999]:in[-9,9] kind=atan",
            "src=f32[999]:in[-9,9] kind=sinh",
            "src=f32[999]:in[-9,9] kind=cosh",
            "src=f32[999]:in[-9,9] kind=asinh",
            "src=f32[999]:in[-9,9] kind=acosh",
            "src=f32[999]:in[-1.1,1.1] kind=atanh",
            "src=f32[999]:in[-9,9] kind=floor",
            "src=f32[999]:in[-9,9] kind=ceil",
            "src=f32[999]:is[-2.5,-1.5,0.5,1.5,2.4,2.6] kind=round dst=f32[999]:is[-2,-2,0,2,2,3]",
            "src=f32[999] kind=neg activation=leaky_relu,0.5",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=s32[3] dst=s32[3]", "src"},
            {"src=f32[3] dst=f32[4]", "dst"},
            {"src=f32[3] dst=s32[3]", "dst"},
            {"src=f32[3] dst=f32[3] kind=relu alpha=1", "alpha"},
            {"src=f32[3] dst=f32[3] kind=elu beta=1", "beta"},
            {"src=f32[3] dst=f32[3] kind=elu gamma=1", "gamma"},
            {"src=f32[3] dst=f32[3] kind=linear min=1", "min"},
            {"src=f32[3] dst=f32[3] kind=selu max=1", "max"},
        },
}};

} // namespace
} // namespace cleat::test::unary_test
