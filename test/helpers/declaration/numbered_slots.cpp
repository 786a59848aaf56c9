// Operators of many inputs, of which Concatenate is the example.
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"

#include <cleat/tensor/concatenate.hpp>

namespace cleat::test::numbered_slots_test {
namespace {

Case joining(std::size_t count) {
    Case test_case = parse_case("concatenate axis=1");
    for (std::size_t i = 0; i < count; ++i)
        test_case.operands.add(Slot::src[i], {{3, 1 + static_cast<std::int64_t>(i % 5)}, DataType::f32});
    return test_case;
}

void check_result(const Case& test_case) {
    const Oracle oracle{test_case};
    oracle.check(Fixture{test_case.configure(runtime().context), oracle.inputs()}.run(queue()));
}

TEST_CASE("several inputs share a launch", "[numbered]") {
    const auto launches = [](std::size_t count) {
        return joining(count).completed().configure(runtime().context).stats().run_launches;
    };
    CHECK(launches(4) == 1);
    CHECK(launches(48) <= 12);
}

TEST_CASE("inputs are joined by their numbers, in whatever order they were added", "[numbered]") {
    check_result(parse_case("concatenate src2=f32[1]:is[3] src0=f32[1]:is[1] dst=f32[3]:is[1,2,3] src1=f32[1]:is[2]"));
}

TEST_CASE("the limit on inputs is exact", "[numbered]") {
    Case test_case = joining(Concatenate::max_inputs).completed();
    check_result(test_case);

    test_case.operands.add(Slot::src[Concatenate::max_inputs], {{3, 0}, DataType::f32});
    check_refused(ErrorCode::invalid_argument, {"concatenate", std::to_string(Concatenate::max_inputs)},
                  [&] { static_cast<void>(test_case.configure(runtime().context)); });
}

} // namespace
} // namespace cleat::test::numbered_slots_test
