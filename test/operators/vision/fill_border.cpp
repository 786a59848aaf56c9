#include "reference/quantized/quantization.hpp"
#include "reference/vision/picture.hpp"

#include <cleat/vision/fill_border.hpp>

namespace cleat::test::fill_border_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<FillBorderOptions>();
    const TensorInfo& info = problem.operands.at(Slot::src);
    const Surround surround{options.border, info.quantization.empty()
                                                ? static_cast<double>(options.border_value)
                                                : Affine{info}.quantize(static_cast<float>(options.border_value))};
    const Dims planes(info.shape.begin(), info.shape.end() - 2);
    Dims shape = info.shape;
    shape.end()[-2] += options.pads[0] + options.pads[2];
    shape.back() += options.pads[1] + options.pads[3];

    return {{Slot::dst, tabulate(info.type, shape, [&](const Dims& index) {
                 const auto plane = static_cast<std::int64_t>(position_of({index.begin(), index.end() - 2}, planes));
                 const double pixel = surround.at(problem[Slot::src], index.end()[-2] - options.pads[0],
                                                  index.back() - options.pads[1], plane);
                 return std::isnan(pixel) && options.border == Border::undefined ? unspecified : pixel;
             })}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.pick({"u8", "u8", "s16", "f32"});
    const Dims shape = draw.shape(draw.pick({2, 2, 3, 4}), 2000);
    const Dims pads{draw.between(0, 9), draw.pick({0, 1, 4, 16}), draw.between(0, 9), draw.pick({0, 3, 8})};
    const char* const border = draw.pick({"reflect101", "replicate", "constant border_value=77"});
    return fmt::format("src={}[{}] pads={} border={}", type, commas(shape), commas(pads), border);
}

const RegisteredSuite suite{{
    .name = "fill_border",
    .reference = reference,
    .contract = {"src=u8[3,19] pads=1,2,4,5", "src=f32[2,3,8] pads=2,4,0,4 border=constant border_value=1.5"},
    .edges =
        {
            "src=u8[2,2]:is[1,2,3,4] pads=1,0,0,1 dst=u8[3,3]:is[3,4,3,1,2,1,3,4,3]",
            "src=u8[2,2]:is[1,2,3,4] pads=1,0,0,1 border=replicate dst=u8[3,3]:is[1,2,2,1,2,2,3,4,4]",
            "src=u8[2,2]:is[1,2,3,4] pads=0,1,1,0 border=constant border_value=9 dst=u8[3,3]:is[9,1,2,9,3,4,9,9,9]",
            // A margin wider than the picture goes on reflecting it.
            "src=u8[1,3]:is[1,2,3] pads=0,5,0,5 dst=u8[1,13]:is[2,1,2,3,2,1,2,3,2,1,2,3,2]",
            "src=u8[1,1]:is[7] pads=3,3,3,3 dst=u8[7,7]:is[7]",
            // The border of a view is not its parent's pixels.
            "src=u8[3,3]:strides[4,1]:align[1]:is[1] pads=0,1,0,1 border=constant dst=u8[3,5]:is[0,1,1,1,0]",
            "src=s8[1,1]:q[0.5,-10]:is[1] pads=0,1,0,0 border=constant border_value=1 dst=s8[1,2]:q[0.5,-10]:is[-8,1]",
            "src=u8[73,331] pads=4,4,4,4",
            "src=u8[5,37] pads=1,2,3,4 border=undefined",
            "src=u8[757,1]",
            "src=f32[0,3] pads=2,0,1,1 border=constant border_value=5 dst=f32[3,4]:is[5]",
            "src=f32[0,2,3] pads=1,1,1,1",
        },
    .features =
        {
            "src=s64[3,5] pads=1,1,1,1 border=constant border_value=-4294967297",
            "src=f16[2,8,5,5]:last pads=1,2,3,0 border=constant border_value=-0.1",
            "src=bf16[2,8,5,5]:last pads=1,2,3,0 border=constant border_value=-1e30",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=u8[4] dst=u8[4]", "src"},
            {"src=u8[4,4] dst=u8[6,6] pads=1,1,1", "pads"},
            {"src=u8[4,4] dst=u8[3,4] pads=-1,0,0,0", "pads"},
            {"src=u8[4,4] dst=u8[4,4] pads=9223372036854775807,0,9223372036854775807,0", "pads"},
            {"src=u8[0,4] dst=u8[2,4] pads=1,0,1,0 border=replicate", "border"},
            {"src=u8[4,4] dst=u8[6,6] pads=1,1,1,1 border=constant border_value=256", "border_value"},
            {"src=s32[4,4] dst=s32[6,6] pads=1,1,1,1 border=constant border_value=0.5", "border_value"},
            {"src=u8[4,4] dst=u8[4,4] pads=1,1,1,1", "dst"},
            {"src=u8[4,4] dst=s16[6,6] pads=1,1,1,1", "dst"},
        },
}};

} // namespace
} // namespace cleat::test::fill_border_test
