// Constant data, where every rounding falls the same way. The general bounds allow far more than users would.
#include "contract/contract.hpp"

#include <algorithm>

namespace cleat::test::drift_test {
namespace {

void check_exactly(std::string_view line, double expected) {
    const Case test_case = parse_case(line).completed();
    const Oracle oracle{test_case};
    for_each_variant(test_case, [&](const Subject& subject) {
        const std::vector<double> values = Fixture{subject.op, oracle.inputs()}.run(queue()).at(Slot::dst).values;
        CHECK(std::ranges::min(values) == expected);
        CHECK(std::ranges::max(values) == expected);
    });
}

TEST_CASE("layer norm makes nothing of a constant line", "[layer_norm]") {
    check_exactly("layer_norm src=f32[1,768]:is[0.7] scale=f32[768]:is[1] epsilon=1e-12", 0);
    check_exactly("layer_norm src=f32[1,12000]:is[10000.1] scale=f32[12000]:is[1]", 0);
}

TEST_CASE("the mean of a white picture is white", "[reduce]") {
    check_exactly("reduce src=f16[1080,1920,3]:is[255] kind=mean axes=0,1", 255);
}

} // namespace
} // namespace cleat::test::drift_test
