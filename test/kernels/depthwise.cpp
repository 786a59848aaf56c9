// Only large images take the long strips, and those would be slow under every variant of the contract suite.
#include "contract/contract.hpp"

namespace cleat::test::depthwise_test {
namespace {

TEST_CASE("long strips of a depthwise convolution end with their rows", "[depthwise]") {
    const auto [width, strip] = GENERATE(std::pair{13, "STRIP=7"}, std::pair{15, "STRIP=8"});
    const std::string line =
        fmt::format("conv2d src=f16[1,256,640,{}]:last weights=f16[256,1,1,5] group=256 pads=0,2,0,2", width);
    CHECK(with_case(parse_case(line), "gpu-depthwise", [wanted = strip](const Subject& subject) {
        CHECK(has_define(subject.op, wanted));
        check_result(subject);
    }));
}

} // namespace
} // namespace cleat::test::depthwise_test
