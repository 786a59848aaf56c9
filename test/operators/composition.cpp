// Operators that others can be put together to imitate.
#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tensor/permute.hpp>
#include <cleat/tensor/reverse.hpp>
#include <cleat/tensor/upsample_zeros.hpp>

namespace cleat::test::composition_test {
namespace {

/// Deconv2d of one group as textbooks have it: a convolution of the spread input with the mirrored kernel.
Operator spelled_out(const Operands& operands, const Deconv2dOptions& options) {
    const TensorInfo &src = operands.at(Slot::src), &weights = operands.at(Slot::weights);
    UpsampleZerosOptions spread{.strides = options.strides};
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t margin = (weights.shape[axis + 2] - 1) * options.dilations[axis];
        spread.pads[axis] = margin - options.pads[axis];
        spread.pads[axis + 2] = margin - options.pads[axis + 2] + options.output_padding[axis];
    }

    Sequence sequence{runtime().context};
    sequence.input("x", src, Slot::src);
    sequence.input("w", weights, Slot::weights);
    sequence.append<UpsampleZeros>({{Slot::src, "x"}, {Slot::dst, "sparse"}}, spread);
    sequence.append<Reverse>({{Slot::src, "w"}, {Slot::dst, "mirrored"}}, {.axes = {2, 3}});
    sequence.append<Permute>({{Slot::src, "mirrored"}, {Slot::dst, "kernel"}}, {.perm = {1, 0, 2, 3}});
    sequence.append<Conv2d>({{Slot::src, "sparse"}, {Slot::weights, "kernel"}, {Slot::dst, "y"}},
                            {.dilations = options.dilations}, {{Slot::dst, operands.at(Slot::dst)}});
    sequence.output("y", Slot::dst);
    return sequence.build();
}

TEST_CASE("deconv2d equals upsample_zeros, reverse, permute and conv2d", "[composition]") {
    // Sums of small whole numbers are the same in any order.
    for (const char* tensors :
         {"src=f32[2,3,4,5]:is[3,-1,4,1,-5,9,2] weights=f32[3,5,3,2]:is[2,7,-1,8,-2,8,1,-8,3,4,5]",
          "src=u8[2,3,4,5]:q[0.1,131] weights=s8[3,5,3,2]:q[0.1,-9]"})
        for (const char* options : {"strides=2,3", "strides=3,2 pads=2,0,1,1 output_padding=2,1",
                                    "strides=2,2 dilations=2,3 pads=3,1,0,2 output_padding=0,2"}) {
            const std::string line = fmt::format("deconv2d {} {}", tensors, options);
            INFO(line);
            const Case test_case = parse_case(line).completed();
            const Operator imitation =
                spelled_out(test_case.operands, std::any_cast<Deconv2dOptions>(test_case.parsed_options()));
            const HostTensors inputs = Oracle{test_case}.inputs();
            CHECK(Fixture{configured(line), inputs}.run(queue()).at(Slot::dst).values ==
                  Fixture{imitation, inputs}.run(queue()).at(Slot::dst).values);
        }
}

} // namespace
} // namespace cleat::test::composition_test
