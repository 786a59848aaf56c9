#include "reference/quantized/quantization.hpp"

#include <cleat/tensor/upsample_zeros.hpp>

namespace cleat::test::upsample_zeros_test {
namespace {

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<UpsampleZerosOptions>();
    const HostTensor& src = problem[Slot::src];
    const auto placed = [&](Dims index) {
        for (const std::size_t axis : {0, 1})
            index[2 + axis] = options.pads[axis] + index[2 + axis] * options.strides[axis];
        return index;
    };
    Dims shape = src.shape;
    for (const std::size_t axis : {0, 1})
        shape[2 + axis] =
            (shape[2 + axis] - 1) * options.strides[axis] + 1 + options.pads[axis] + options.pads[axis + 2];

    const double zero = Affine{problem.operands.at(Slot::src)}.zero_point;
    Expected dst = tabulate(src.type, shape, [&](const Dims&) { return zero; });
    for_each_index(src.shape, [&](const Dims& index) { dst.values[position_of(placed(index), shape)] = src[index]; });
    return {{Slot::dst, std::move(dst)}};
}

std::string random_case(Draw& draw) {
    const char* const type = draw.any_type();
    const Dims shape = draw.shape(4, 2000), strides{draw.pick({1, 2, 3}), draw.pick({1, 2, 3})};
    const Dims pads{draw.between(0, 3), draw.pick({0, 1, 4}), draw.between(0, 3), draw.pick({0, 1, 4})};
    return fmt::format("src={}[{}]{} strides={} pads={}", type, commas(shape), draw.pick({"", ":last"}),
                       commas(strides), commas(pads));
}

const RegisteredSuite suite{{
    .name = "upsample_zeros",
    .reference = reference,
    .contract = {"src=f32[2,3,4,5] strides=2,3 pads=1,0,2,3", "src=u8[1,16,3,2]:last:q[0.5,128] strides=2,2"},
    .edges =
        {
            "src=f32[1,1,2,2]:is[1,2,3,4] strides=2,2 pads=0,1,0,0 dst=f32[1,1,3,4]:is[0,1,0,2,0,0,0,0,0,3,0,4]",
            "src=f32[1,1,1,2]:is[nan,inf] strides=1,2 dst=f32[1,1,1,3]:is[nan,0,inf]",
            // The real value 0 is the zero point.
            "src=u8[1,1,1,2]:q[1,128]:is[129] strides=1,2 pads=0,1,0,0 dst=u8[1,1,1,4]:q[1,128]:is[128,129]",
            "src=s8[1,3,2,2]:q[1,-5] strides=3,2 pads=1,1,1,1",
            "src=f32[0,3,2,2] strides=2,2",
            "src=f32[1,0,2,2] pads=1,1,1,1",
            "src=f32[2,3,5,8]",
            "src=f32[1,3,1,1] strides=1000,1000 pads=2,0,0,1",
            "src=f32[1,1,1,757] strides=1,5",
            "src=f16[2,8,7,9]:last strides=2,2 pads=2,2,2,2",
            "src=s64[1,2,3,3] strides=2,1",
        },
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[1,2,2] dst=f32[1,2,2]", "src"},
            {"src=f32[1,1,0,2] dst=f32[1,1,0,2]", "src"},
            {"src=f32[1,1,2,2] dst=f32[1,1,4,4] strides=2,2", "dst"},
            {"src=f32[1,1,2,2] dst=f16[1,1,2,2]", "dst"},
            {"src=u8[1,1,2,2]:q[1,128] dst=u8[1,1,2,2]:q[1,0]", "dst"},
            {"src=f32[1,1,2,2] dst=f32[1,1,1,2] strides=0,1", "strides"},
            {"src=f32[1,1,2,2] dst=f32[1,1,2,2] strides=1,-4", "strides"},
            {"src=f32[1,1,2,2] dst=f32[1,1,2,2] strides=1", "strides"},
            {"src=f32[1,1,5,2] dst=f32[1,1,1,2] strides=4611686018427387904,1", "strides"},
            {"src=f32[1,1,2,2] dst=f32[1,1,2,2] pads=-1,0,1,0", "pads"},
            {"src=f32[1,1,2,2] dst=f32[1,1,2,2] pads=0,0", "pads"},
            {"src=f32[1,1,2,2] dst=f32[1,1,2,2] pads=0,0,0,9223372036854775807", "pads"},
        },
}};

} // namespace
} // namespace cleat::test::upsample_zeros_test
