// What `cleat check` makes of operators whose kernels are wrong or refused.
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/variants.hpp"

#include "command/check/survey.hpp"

#include <cleat/operators.hpp>
#include <cleat/tuning.hpp>

#include <fmt/core.h>

#include <random>

namespace cleat::test::check_test {
namespace {

using IsPlanted = std::function<bool(std::string_view variant, const Operands&)>;

/// A real operator, which gets other options wherever it takes a planted variant.
class Planted final : public Declaration {
public:
    Planted(const Declaration& real, std::any wrong_options, IsPlanted is_planted)
        : Declaration{real}, real_{real}, wrong_options_{std::move(wrong_options)}, is_planted_{std::move(is_planted)} {
    }

    [[nodiscard]] std::any parse(const OptionTexts& texts) const override { return real_.parse(texts); }

private:
    [[nodiscard]] Operands infer_outputs(const Operands& operands, const std::any& given) const override {
        return real_.infer(operands, given);
    }

    [[nodiscard]] Operator build(const Context& context, const Operands& operands,
                                 const std::any& given) const override {
        const Operator right = real_.configure(context, operands, given);
        return is_planted_(variants_in(right).front(), operands) ? real_.configure(context, operands, wrong_options_)
                                                                 : right;
    }

    const Declaration& real_;
    std::any wrong_options_;
    IsPlanted is_planted_;
};

tools::CheckedCall call_on(const Declaration& declaration, const Dims& shape, bool is_timed = false) {
    const TensorInfo info{shape, DataType::f32};
    return {{{&declaration, {{Slot::src, info}, {Slot::dst, info}}, {}}, cleat::to_string(shape)}, is_timed};
}

std::string_view variant_of(const tools::CheckedCall& call, const Context& context = runtime().context) {
    return variants_in(call.configure(context)).front();
}

IsPlanted only(std::string_view planted) {
    return [=](std::string_view variant, const Operands& /*operands*/) { return variant == planted; };
}

struct Survey {
    Survey() = default;
    Survey(const Survey&) = delete;
    ~Survey() { std::filesystem::remove(file); }

    bool passes(const std::vector<tools::CheckedCall>& calls, const tools::Runtime& on = runtime()) {
        report.clear();
        return tools::survey_device(on, calls, file, [&](const std::string& text) { report += text; });
    }
    [[nodiscard]] Context tuned() const { return runtime().context.with_tuning(Tuning::load(file)); }

    std::filesystem::path file =
        std::filesystem::temp_directory_path() / fmt::format("cleat-check-{:x}.json", std::random_device{}());
    std::string report;
};

const Dims rows{3, 37};
constexpr SoftmaxOptions slightly_wrong{.beta = 1.01F};

TEST_CASE("a check that finds nothing wrong writes no tuning", "[check]") {
    Survey survey;
    CHECK(survey.passes({call_on(Softmax::declaration(), rows), call_on(Cumsum::declaration(), rows)}));
    CHECK(mentions(survey.report, "2 right, 0 wrong"));
    CHECK_FALSE(std::filesystem::exists(survey.file));
}

TEST_CASE("a wrong variant is caught, and the tuning file avoids it in calls that were never checked", "[check]") {
    const std::string_view wrong = variant_of(call_on(Softmax::declaration(), rows));
    const Planted softmax{Softmax::declaration(), slightly_wrong, only(wrong)};
    Survey survey;
    CHECK_FALSE(survey.passes({call_on(softmax, rows)}));
    INFO(survey.report);
    CHECK(mentions(survey.report, fmt::format("{}: WRONG", wrong)));
    CHECK(mentions(survey.report, fmt::format("excludes {} for softmax", wrong)));

    const tools::CheckedCall other = call_on(softmax, {5, 37});
    CHECK(tools::examine(runtime(), runtime().context, other).kind == tools::Verdict::Kind::wrong);
    CHECK(tools::examine(runtime(), survey.tuned(), other).kind == tools::Verdict::Kind::right);
    CHECK(variant_of(other, survey.tuned()) != wrong);

    const Tuning first = Tuning::load(survey.file);
    CHECK_FALSE(survey.passes({call_on(softmax, rows)}));
    CHECK(Tuning::load(survey.file) == first);
}

TEST_CASE("an exclusion does not move a right call onto a wrong variant", "[check]") {
    const std::string_view first = variant_of(call_on(Softmax::declaration(), rows));
    Tuning without_first;
    without_first.exclude(runtime().context, "softmax", first);
    const std::string_view second =
        variant_of(call_on(Softmax::declaration(), rows), runtime().context.with_tuning(without_first));
    const Planted softmax{Softmax::declaration(), slightly_wrong,
                          [&](std::string_view variant, const Operands& operands) {
                              return variant == (operands.at(Slot::src).shape == rows ? first : second);
                          }};
    const std::vector calls{call_on(softmax, rows), call_on(softmax, {5, 37})};
    Survey survey;
    CHECK_FALSE(survey.passes(calls));
    INFO(survey.report);
    CHECK(mentions(survey.report, "1 right, 1 wrong"));
    for (const tools::CheckedCall& call : calls)
        CHECK(tools::examine(runtime(), survey.tuned(), call).kind == tools::Verdict::Kind::right);
}

TEST_CASE("nothing is excluded unless another variant is right", "[check]") {
    Survey survey;
    const Planted softmax{Softmax::declaration(), slightly_wrong, [](auto&&...) { return true; }};
    CHECK_FALSE(survey.passes({call_on(softmax, rows)}));
    CHECK(mentions(survey.report, "NOT AVOIDED"));

    const Planted cumsum{Cumsum::declaration(), CumsumOptions{.exclusive = true}, only("gpu")};
    CHECK_FALSE(survey.passes({call_on(cumsum, rows)}));
    CHECK(mentions(survey.report, "DISPUTED"));
    CHECK(mentions(survey.report, "NOT AVOIDED"));
    CHECK_FALSE(std::filesystem::exists(survey.file));
}

TEST_CASE("a large call is judged by a sample, and timed only if it is right", "[check]") {
    const Dims large{300, 37};
    const Planted softmax{Softmax::declaration(), slightly_wrong, [](auto&&...) { return true; }};
    const tools::Verdict wrong = tools::examine(runtime(), runtime().context, call_on(softmax, large, true));
    CHECK(wrong.kind == tools::Verdict::Kind::wrong);
    CHECK(wrong.microseconds == 0);

    const tools::Verdict right =
        tools::examine(runtime(), runtime().context, call_on(Softmax::declaration(), large, true));
    CHECK(mentions(right.reason, "sample"));
    CHECK(right.microseconds > 0);
    CHECK(right.bytes == 2 * 4 * 300 * 37);
}

TEST_CASE("a kernel that the driver refuses is reported, and the other calls go on", "[check]") {
    const tools::Runtime uncached{runtime().device};
    Spy spy;
    spy.builds_to_refuse = 1;
    Survey survey;
    CHECK_FALSE(survey.passes({call_on(Unary::declaration(), rows), call_on(Softmax::declaration(), rows)}, uncached));
    CHECK(mentions(survey.report, "WRONG: it did not run"));
    CHECK(mentions(survey.report, "1 right, 1 wrong"));
}

} // namespace
} // namespace cleat::test::check_test
