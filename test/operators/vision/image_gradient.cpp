#include "random/random_vision.hpp"
#include "reference/vision/gradient.hpp"
#include "support/suite.hpp"

namespace cleat::test::image_gradient_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<ImageGradientOptions>();
    const Gradient gradient =
        gradient_of(problem[Slot::src], options.kind, {options.border, static_cast<double>(options.border_value)});
    return {{ImageGradient::gx, expected_as(DataType::s16, gradient.x)},
            {ImageGradient::gy, expected_as(DataType::s16, gradient.y)}};
}

std::string random_case(Draw& draw) {
    const std::string src = random_picture(draw), border = random_border_and_value(draw);
    return fmt::format("src={} {} {}", src, border,
                       draw.pick({"gx=? gy=?", "gx=? gy=? kind=scharr", "gx=?", "gy=? kind=scharr"}));
}

const RegisteredSuite suite{{
    .name = "image_gradient",
    .reference = reference,
    .contract = {"src=u8[5,19] gx=? gy=?", "src=u8[4,16] gy=? kind=scharr border=constant border_value=200"},
    .edges =
        {
            "src=u8[2,3]:is[1,2,4,8,16,32] gx=s16[2,3]:is[0,3,0,0,24,0] gy=s16[2,3]:is[0]",
            "src=u8[2,3]:is[1,2,4,8,16,32] border=replicate gx=s16[2,3]:is[1,3,2,8,24,16] gy=s16[2,3]:is[7,14,28]",
            "src=u8[3,3]:is[0,0,0,0,1,0,0,0,0] kind=scharr border=constant gx=s16[3,3]:is[3,0,-3,10,0,-10,3,0,-3] "
            "gy=s16[3,3]:is[3,10,3,0,0,0,-3,-10,-3]",
            "src=u8[3,2]:is[255,0] kind=scharr border=replicate gx=s16[3,2]:is[-4080] gy=?",
            // The border of a view is not its parent's pixels.
            "src=u8[3,3]:strides[4,1]:align[1]:is[1] border=constant gx=s16[3,3]:is[1,0,-1]",
            "src=u8[73,331] gx=? gy=? border=constant border_value=255",
            "src=u8[73,331] gx=? gy=? kind=scharr",
            "src=u8[9,37] gx=? gy=? kind=scharr border=undefined",
            "src=u8[9,37] gx=s16[9,37]:strides[41,1] gy=s16[9,37]:strides[64,1]",
            "src=u8[1,1] gx=? gy=? kind=scharr",
            "src=u8[1,757] gx=? gy=? kind=scharr border=constant border_value=9",
            "src=u8[757,1] gx=? gy=?",
            "src=u8[0,5] gx=? gy=?",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[4,4]", "gx"},
            {"src=s16[4,4] gx=s16[4,4]", "src"},
            {"src=u8[16] gx=s16[16]", "src"},
            {"src=u8[4,4] gx=s32[4,4]", "gx"},
            {"src=u8[4,4] gx=s16[4,4] gy=s16[4,3]", "gy"},
            {"src=u8[4,4] gx=s16[4,4] border=constant border_value=256", "border_value"},
        },
}};

} // namespace
} // namespace cleat::test::image_gradient_test
