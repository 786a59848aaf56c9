// The contract suite's images are so small that each band of a sliding strip is one row, and each vector one lane.
#include "contract/contract.hpp"
#include "spy/spy.hpp"

namespace cleat::test::depthwise_test {
namespace {

/// A larger device would be filled with bands of one row.
Context with_two_compute_units() {
    Spy spy;
    spy.device_says[CL_DEVICE_MAX_COMPUTE_UNITS] = 2;
    return fresh_context();
}

TEST_CASE("a sliding strip goes down bands of many rows", "[depthwise]") {
    const std::string line =
        GENERATE("src=f16[2,96,61,13]:last weights=f16[96,1,7,7] bias=f16[96] group=96 pads=3,3,3,3",
                 "src=f16[9,192,95,30]:last weights=f16[192,1,3,3] group=192 pads=1,1,1,1 activation=relu",
                 "src=bf16[3,64,90,23]:last weights=bf16[64,1,5,5] group=64 pads=1,2,2,0 strides=2,2",
                 "src=f16[7,40,77,18]:last weights=f16[80,1,4,2] group=40 pads=9,0,6,1 strides=2,2",
                 "src=f32[1,72,45,21]:last weights=f32[72,1,9,9] residual=f32[1,72,45,21]:last group=72 pads=4,4,4,4");
    INFO(line);
    const Case test_case = parse_case("conv2d " + line).completed();
    const Operator op = test_case.configure(with_two_compute_units().with_variant("gpu-depthwise-sliding"));
    std::int64_t items = 0;
    for (const LaunchInfo& launch : op.launches())
        if (launch.kernel == "depthwise_sliding")
            items += static_cast<std::int64_t>(launch.groups * launch.group_size);
    constexpr std::int64_t most_in_a_row = 16; // Four neighbours of four lanes.
    CHECK((items > 0 && op.outputs().at(Slot::dst).elements() > items * most_in_a_row));
    check_run(op, Oracle{test_case});
}

} // namespace
} // namespace cleat::test::depthwise_test
