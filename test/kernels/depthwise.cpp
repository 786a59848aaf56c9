// The contract suite's images are so small that each band of a sliding strip is one row, and each vector one lane.
#include "contract/contract.hpp"

namespace cleat::test::depthwise_test {
namespace {

TEST_CASE("a sliding strip goes down bands of many rows", "[depthwise]") {
    const std::string line =
        GENERATE("src=f16[2,96,61,13]:last weights=f16[96,1,7,7] bias=f16[96] group=96 pads=3,3,3,3",
                 "src=f16[9,192,95,30]:last weights=f16[192,1,3,3] group=192 pads=1,1,1,1 activation=relu",
                 "src=bf16[3,64,90,23]:last weights=bf16[64,1,5,5] group=64 pads=1,2,2,0 strides=2,2",
                 "src=f16[2,40,77,18]:last weights=f16[80,1,4,2] group=40 pads=9,0,6,1 strides=2,2",
                 "src=f32[1,72,45,21]:last weights=f32[72,1,9,9] residual=f32[1,72,45,21]:last group=72 pads=4,4,4,4");
    CHECK(with_case(parse_case("conv2d " + line), "gpu-depthwise-sliding", check_result));
}

} // namespace
} // namespace cleat::test::depthwise_test
