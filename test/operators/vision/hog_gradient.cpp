#include "random/random_vision.hpp"
#include "reference/vision/gradient.hpp"
#include "support/suite.hpp"

#include <cleat/vision/hog_gradient.hpp>

namespace cleat::test::hog_gradient_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<HogGradientOptions>();
    const Gradient gradient = gradient_of(problem[Slot::src], GradientKind::derivative,
                                          {options.border, static_cast<double>(options.border_value)});
    return {{HogGradient::magnitude, expected_as(DataType::s16, magnitude_of(gradient, MagnitudeNorm::l2))},
            {HogGradient::phase, expected_as(DataType::u8, phase_of(gradient, options.signed_phase))}};
}

std::string random_case(Draw& draw) {
    const std::string src = random_picture(draw), border = random_border_and_value(draw);
    return fmt::format("src={} {} signed_phase={}", src, border, draw.between(0, 1));
}

const RegisteredSuite suite{{
    .name = "hog_gradient",
    .reference = reference,
    .contract = {"src=u8[5,19]", "src=u8[4,16] signed_phase=1 border=constant border_value=200"},
    .edges =
        {
            "src=u8[2,2]:is[0,3,4,0] border=replicate magnitude=s16[2,2]:is[5,4,6,5] phase=u8[2,2]:is[53,135,135,36]",
            "src=u8[2,2]:is[0,255,255,255] border=replicate signed_phase=1 magnitude=s16[2,2]:is[361,255,255,0] "
            "phase=u8[2,2]:is[32,0,64,0]",
            // The border of a view is not its parent's pixels.
            "src=u8[1,3]:strides[4,1]:align[1]:is[1] border=constant magnitude=s16[1,3]:is[1,0,1] "
            "phase=u8[1,3]:is[0,0,180]",
            "src=u8[73,331]",
            "src=u8[73,331] signed_phase=1 border=replicate",
            "src=u8[9,37]:in[0,4] border=constant border_value=2",
            "src=u8[9,37] border=undefined",
            "src=u8[1,1]",
            "src=u8[757,1] signed_phase=1",
            "src=u8[5,0]",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=s16[4,4] magnitude=s16[4,4] phase=u8[4,4]", "src"},
            {"src=u8[16] magnitude=s16[16] phase=u8[16]", "src"},
            {"src=u8[4,4] magnitude=u8[4,4] phase=u8[4,4]", "magnitude"},
            {"src=u8[4,4] magnitude=s16[4,4] phase=u8[3,4]", "phase"},
            {"src=u8[4,4] magnitude=s16[4,4] phase=u8[4,4] border=constant border_value=-1", "border_value"},
        },
}};

} // namespace
} // namespace cleat::test::hog_gradient_test
