// What `configure` does when the driver refuses a program.
#include "contract/contract.hpp"
#include "spy/spy.hpp"
#include "support/errors.hpp"

#include <limits>

namespace cleat::test::fallback_test {
namespace {

constexpr const char* line = "gemm a=f16[256,256] b=f16[256,256]";

Operator configured_despite(int refusals, const Context& context) {
    Spy spy;
    spy.builds_to_refuse = refusals;
    return configured(line, context);
}

TEST_CASE("a variant that the driver refuses gives way to the next", "[fallback]") {
    const Context context = fresh_context();
    const Operator op = configured_despite(1, context);
    INFO(op.describe());
    const std::string_view favourite = variants_in(configured(line)).at(0), next = variants_in(op).at(0);
    CHECK(next != favourite);
    CHECK(!runs_emulated(next));
    CHECK(variants_in(op, Choice::Outcome::refused) == std::vector{favourite});
    CHECK(mentions(op.describe(), std::string{favourite} + ": refused by the driver: building"));

    Case test_case = parse_case(line).completed();
    test_case.methods = methods_of(op);
    check_run(op, Oracle{test_case});
}

TEST_CASE("a refused program is not built again", "[fallback]") {
    const Context context = fresh_context();
    const Operator first = configured_despite(1, context);
    const Spy spy;
    CHECK(configured(line, context).choices() == first.choices());
    CHECK(spy.slow_calls.empty());
}

TEST_CASE("an error gives its cause without the operator and the variant", "[fallback]") {
    const auto cause_of = [](std::string_view refused, const char* variant) -> std::string {
        try {
            return parse_case(refused).configure(runtime().context.with_variant(variant)).name();
        } catch (const Error& error) {
            return error.cause();
        }
    };
    CHECK(cause_of("gemm a=f32[9,9] b=f32[9,9] dst=f32[9,9]", "gpu-skinny") == "more than 4 rows");
    CHECK(cause_of("gemm a=f32[9,9] b=f32[9,9] dst=f32[9,8]", "").starts_with("dst must"));
}

TEST_CASE("a refusal is an error if the variant was forced or none is left", "[fallback]") {
    const Context context = fresh_context();
    check_refused(ErrorCode::build_failed, {"gemm", "building"},
                  [&] { static_cast<void>(configured_despite(1, context.with_variant("gpu-64x64"))); });
    check_refused(ErrorCode::build_failed, {"gemm", "building"},
                  [&] { static_cast<void>(configured_despite(std::numeric_limits<int>::max(), context)); });
    CHECK(context.program_count() == 0);
}

} // namespace
} // namespace cleat::test::fallback_test
