// Constant data, where every rounding falls the same way. The general bounds allow far more than users would.
#include "support/catch.hpp"
#include "support/rig.hpp"
#include "support/trial.hpp"
#include "support/variants.hpp"

#include <algorithm>

namespace cleat::test {
namespace {

void check_exactly(std::string_view line, double expected) {
    const Case test_case = parse_case(line).completed();
    const Trial trial{test_case};
    for (const std::string_view variant : tested_variants(*test_case.declaration)) {
        INFO(line << " under " << variant);
        const Operator op = test_case.configure(runtime().context.with_variant(std::string{variant}));
        const std::vector<double> values = Rig{op, trial.inputs()}.run(queue()).at(Slot::dst).values;
        CHECK(std::ranges::min(values) == expected);
        CHECK(std::ranges::max(values) == expected);
    }
}

TEST_CASE("layer norm makes nothing of a constant line", "[layer_norm]") {
    check_exactly("layer_norm src=f32[1,768]:is[0.7] scale=f32[768]:is[1] epsilon=1e-12", 0);
    check_exactly("layer_norm src=f32[1,12000]:is[10000.1] scale=f32[12000]:is[1]", 0);
}

TEST_CASE("the mean of a white picture is white", "[reduce]") {
    check_exactly("reduce src=f16[1080,1920,3]:is[255] kind=mean axes=0,1", 255);
}

} // namespace
} // namespace cleat::test
