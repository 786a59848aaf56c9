// The tuning table, and what `configure` makes of it.
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"
#include "support/variants.hpp"
#include "tuning_samples.hpp"

#include <cleat/nn/gemm.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/sequence.hpp>
#include <cleat/tuning.hpp>

#include <fmt/core.h>

namespace cleat::test::tuning_test {
namespace {

constexpr const char* softmax = "softmax src=f32[3,37]";
constexpr const char* softmax_call = "softmax dst=f32[3,37] src=f32[3,37]";

std::string device_name() { return tools::name_of(runtime().device); }

std::string entry(std::string_view call, std::string_view variant, std::string_view device = device_name()) {
    return fmt::format(R"({{"device": "{}", "call": "{}", "variant": "{}"}})", device, call, variant);
}

std::string file_of(std::string_view entries) {
    return fmt::format(R"({{"format": "cleat-tuning", "version": 1, "entries": [{}]}})", entries);
}

Context tuned_by(std::string_view entries) { return runtime().context.with_tuning(Tuning::parse(file_of(entries))); }

Operator forced(std::string_view line, const std::string& variant) {
    return configured(line, runtime().context.with_variant(variant));
}

bool has(const Operator& op, std::string_view variant, Choice::Outcome outcome) {
    return std::ranges::count(variants_in(op, outcome), variant) > 0;
}

bool is_untuned(const Operator& op, std::string_view reason) {
    return op.choices().front().outcome == Choice::Outcome::not_tuned && mentions(op.choices().front().reason, reason);
}

void check_falls_back(std::string_view line, const Context& context, std::string_view reason) {
    const Operator op = configured(line, context);
    INFO(op.describe());
    CHECK(is_untuned(op, reason));
    CHECK(op.launches() == configured(line).launches());
}

TEST_CASE("a recorded variant comes back from the text, and computes the right result", "[tuning]") {
    Tuning tuning;
    tuning.record(forced(softmax, "cpu"));
    tuning.record(forced(softmax, "gpu-split"));
    CHECK(tuning == Tuning::parse(file_of(entry(softmax_call, "gpu-split"))));

    const Context context = runtime().context.with_tuning(Tuning::parse(tuning.to_json()));
    const Operator op = configured(softmax, context);
    CHECK(has(op, "gpu-split", Choice::Outcome::tuned));
    CHECK(op.launches() == forced(softmax, "gpu-split").launches());
    CHECK(op.context().variant().empty());
    const Oracle oracle{parse_case(softmax).completed()};
    oracle.check(Fixture{op, oracle.inputs()}.run(queue()));

    CHECK(runtime().context.tuning() == nullptr);
    CHECK(configured(softmax).choices().back().outcome == Choice::Outcome::chosen);
    CHECK_FALSE(is_untuned(configured(softmax), ""));
    tuning.forget(op);
    CHECK(tuning == Tuning{});
    CHECK(Tuning::parse(tuning.to_json()).size() == 0);
    CHECK(context.tuning()->size() == 1);
}

TEST_CASE("a forced variant beats the tuning", "[tuning]") {
    const Context context = tuned_by(entry(softmax_call, "gpu-split"));
    CHECK(has(configured(softmax, context.with_variant("cpu")), "cpu", Choice::Outcome::forced));
    CHECK(has(configured(softmax, context.with_variant("cpu").with_variant("")), "gpu-split", Choice::Outcome::tuned));
}

TEST_CASE("an entry matches its call however that is spelt, and no other call", "[tuning]") {
    const Context context = tuned_by(entry("softmax  log=true src=f32[1,37] beta=2 dst=f32[1,37]", "cpu"));
    for (const char* same : {"src=f32[1,37] beta=2 log=true", "log=1 axis=-1 beta=2.0 dst=f32[1,37] src=f32[1,37]",
                             "src=f32[1,37]:strides[64,1] beta=2 log=true"})
        CHECK(has(configured(fmt::format("softmax {}", same), context), "cpu", Choice::Outcome::tuned));
    for (const char* other : {"src=f32[1,37] log=true", "src=f32[1,38] beta=2 log=true",
                              "src=f32[1,37]:const beta=2 log=true", "src=f32[1,37]:align[4] beta=2 log=true"})
        CHECK(is_untuned(configured(fmt::format("softmax {}", other), context), "no entry for softmax"));

    const TensorInfo row{{1, 37}, DataType::f32};
    CHECK(has(Softmax::configure(context, row, row, {.beta = 2, .log = true}), "cpu", Choice::Outcome::tuned));
}

TEST_CASE("an entry that cannot be used leaves the choice to the rule, and says why", "[tuning]") {
    check_falls_back(softmax, tuned_by(""), fmt::format("no entry for {}", softmax_call));
    check_falls_back(softmax, tuned_by(entry(softmax_call, "gpu", "Abacus")), "another device, Abacus");
    check_falls_back(softmax, tuned_by(entry(softmax_call, "gpu -DVEC=3")), "no variant 'gpu -DVEC=3'");
    check_falls_back("gemm a=f32[7,9] b=f32[9,5]",
                     tuned_by(entry("gemm a=f32[7,9] b=f32[9,5] dst=f32[7,5]", "gpu-skinny")),
                     "variant 'gpu-skinny' declines");
}

TEST_CASE("an entry whose program the driver refuses leaves the choice to the rule", "[tuning]") {
    const Context uncached = fresh_context();
    Spy spy;
    spy.builds_to_refuse = 1;
    const Tuning tuning = Tuning::parse(file_of(entry("gemm a=f32[3,9] b=f32[9,5] dst=f32[3,5]", "gpu-64x64")));
    check_falls_back("gemm a=f32[3,9] b=f32[9,5]", uncached.with_tuning(tuning), "building");
}

TEST_CASE("a Sequence keeps the tuning of its parts, and has none of its own", "[tuning]") {
    const Context context = tuned_by(entry(softmax_call, "gpu-split"));
    Sequence sequence{context.with_variant("cpu"), "network"};
    sequence.input("x", {{3, 37}, DataType::f32});
    sequence.append(configured(softmax, context), {{Slot::src, "x"}, {Slot::dst, "y"}});
    sequence.output("y");
    CHECK(has(sequence.build(), "gpu-split", Choice::Outcome::tuned));

    check_refused(ErrorCode::invalid_argument, {"network", "single"}, [&] { Tuning{}.record(sequence.build()); });
    check_refused(ErrorCode::invalid_argument, {"softmax", "forced"},
                  [&] { Tuning{}.record(configured(softmax, context)); });
    check_refused(ErrorCode::invalid_argument, {"softmax", "tuning"}, [&] { Tuning{}.forget(configured(softmax)); });
}

Context excluding(std::string_view op, const std::vector<std::string_view>& variants, Tuning tuning = {}) {
    for (const std::string_view variant : variants)
        tuning.exclude(runtime().context, op, variant);
    return runtime().context.with_tuning(Tuning::parse(tuning.to_json()));
}

TEST_CASE("an exclusion turns the rule to another variant, which computes the right result", "[tuning]") {
    for (const char* line : {softmax, "gemm a=f32[7,9] b=f32[9,5]", "reverse src=f32[3,37]"}) {
        const Operator usual = configured(line);
        const std::string_view variant = variants_in(usual).front();
        const Context context = excluding(usual.name(), {variant});
        const Operator op = configured(line, context);
        INFO(op.describe());
        CHECK(variants_in(op).front() != variant);
        CHECK(op.launches() != usual.launches());
        CHECK(has(op, variant, Choice::Outcome::declined));
        CHECK(op.context().tuning() == context.tuning());
        const Oracle oracle{parse_case(line).completed()};
        oracle.check(Fixture{op, oracle.inputs()}.run(queue()));

        CHECK(has(configured(line, context.with_variant(std::string{variant})), variant, Choice::Outcome::forced));
        CHECK(configured(line, excluding("rms_norm", {variant})).launches() == usual.launches());
        check_refused(ErrorCode::unsupported, {"tuning excludes"},
                      [&] { (void)configured(line, excluding(usual.name(), find_operator(usual.name()).variants)); });
    }
    check_refused(ErrorCode::invalid_argument, {"sofmax"}, [] { excluding("sofmax", {"cpu"}); });
    check_refused(ErrorCode::invalid_argument, {"abacus"}, [] { excluding("softmax", {"abacus"}); });
}

TEST_CASE("an exclusion beats an entry, holds in a Sequence, and is for its device alone", "[tuning]") {
    check_falls_back(softmax,
                     excluding("softmax", {"gpu-split"}, Tuning::parse(file_of(entry(softmax_call, "gpu-split")))),
                     "excluded");
    check_falls_back(softmax, runtime().context.with_tuning(Tuning::parse(tuning_v2)), "another device");

    const Context context = excluding("softmax", {"cpu", "gpu"});
    Sequence sequence{context, "network"};
    sequence.input("x", {{5, 37}, DataType::f32});
    sequence.append(configured("softmax src=f32[5,37]", context), {{Slot::src, "x"}, {Slot::dst, "y"}});
    sequence.output("y");
    const std::string_view taken = variants_in(sequence.build()).at(0);
    CHECK((taken != "cpu" && taken != "gpu"));
}

TEST_CASE("an exclusion holds for a norm that a product reads", "[tuning]") {
    const std::string_view norm = "rms_norm src=f32[5,40] scale=f32[40]";
    const std::string_view usual = variants_in(configured(norm, runtime().context)).at(0);
    const Context context = excluding("rms_norm", {usual});
    Sequence sequence{context, "network"};
    sequence.input("x", {{5, 40}, DataType::f32});
    sequence.input("scale", {{40}, DataType::f32});
    sequence.input("w", {{40, 8}, DataType::f32});
    sequence.append(configured(norm, context), {{Slot::src, "x"}, {Slot::scale, "scale"}, {Slot::dst, "y"}});
    sequence.append<Gemm>({{Slot::a, "y"}, {Slot::b, "w"}, {Slot::dst, "z"}});
    sequence.output("z");
    CHECK(variants_in(sequence.build()).at(0) == variants_in(configured(norm, context)).at(0));
}

// Users keep such files, so the sample stays as it is. A new format gets a new one beside it.
TEST_CASE("a file of format version 1 opens whole and still matches its calls", "[tuning]") {
    std::string text{tuning_v1};
    const Tuning sample = Tuning::parse(text);
    CHECK(sample.size() == 6);
    CHECK(sample.to_json() == text);

    const std::string_view placeholder = "Sample Device";
    for (std::size_t at = 0; (at = text.find(placeholder)) != std::string::npos;)
        text.replace(at, placeholder.size(), device_name());
    const Context context = runtime().context.with_tuning(Tuning::parse(text));
    for (const char* line :
         {softmax, "conv2d src=f16[1,4,6,6]:last weights=f16[8,4,3,3]:const pads=1,1,1,1 activation=clip,0,6",
          "gemm a=f32[7,9]:t b=f32[5,9]:align[4] dst=f32[7,5] trans_b=true alpha=0.5",
          "gemm_lowp a=u8[7,16]:q[0.5,128] b=s8[16,5]:scales[1,0.5,2]:const dst=u8[7,5]:q[64,0]"}) {
        const Operator op = configured(line, context);
        INFO(op.describe());
        CHECK(!variants_in(op, Choice::Outcome::tuned).empty());
    }
}

TEST_CASE("a file of format version 2 opens whole, and one of version 1 has no exclusions", "[tuning]") {
    std::string text{tuning_v2};
    CHECK(Tuning::parse(text).to_json() == text);
    text.at(text.find('2')) = '1';
    CHECK(Tuning::parse(text) == Tuning::parse(file_of(entry(softmax_call, "gpu-split", "Sample Device"))));
}

TEST_CASE("a file reads the same however it is saved", "[tuning]") {
    const std::string one = entry(softmax_call, "cpu");
    const std::string resaved = "\xEF\xBB\xBF{\r\n\t\"entries\": [\r\n" + one + ",\r\n" + one +
                                "],\r\n\t\"version\": 1, \"note\": [], \"format\": \"cleat\\u002dtuning\"}\r\n\r\n";
    CHECK(Tuning::parse(resaved) == Tuning::parse(file_of(one)));
}

TEST_CASE("a damaged file is refused with the cause", "[tuning]") {
    const std::string good = entry(softmax_call, "cpu");
    const std::size_t deep = Tuning::max_bytes / 16;
    const std::pair<std::string, const char*> damaged[]{
        {"", "JSON"},
        {file_of(good).substr(0, 80), "JSON"},
        {file_of(good) + file_of(good), "JSON"},
        {file_of(entry("\xFF", "cpu")), "UTF-8"},
        {"[]", "not a tuning file"},
        {R"({"format": "other", "version": 1, "entries": []})", "not a tuning file"},
        {R"({"format": "cleat-tuning", "version": 3, "entries": {}})", "later release"},
        {R"({"format": "cleat-tuning", "version": 2, "entries": []})", R"("exclusions" is missing)"},
        {R"({"format": "cleat-tuning", "version": 2, "entries": [], "exclusions": [{"device": "d", "operator": ""}]})",
         R"(exclusion 1: "operator" is empty)"},
        {R"({"format": "cleat-tuning", "version": 0, "entries": []})", "version 0"},
        {R"({"format": "cleat-tuning", "version": -1, "entries": []})", "whole number"},
        {R"({"format": "cleat-tuning", "version": 1e999, "entries": []})", "overflow"},
        {R"({"format": "cleat-tuning", "version": 1})", R"("entries" is missing)"},
        {file_of(good + ", 7"), R"(entry 2: "device" is missing)"},
        {file_of(R"({"device": "d", "call": "c", "variant": 3})"), R"("variant" must be a string)"},
        {file_of(entry(softmax_call, "")), R"("variant" is empty)"},
        {file_of(entry(softmax_call, "cpu\\n")), "control character"},
        {file_of(entry("softmax\u00A0src=f32[2]", "cpu")), "not ASCII"},
        {file_of(good + "," + entry(softmax_call, "gpu")), "another variant"},
        {file_of(std::string(deep, '[') + std::string(deep, ']')), "entry 1"},
        {file_of(good) + std::string(Tuning::max_bytes, ' '), "at most"},
    };
    for (const auto& one : damaged)
        check_refused(ErrorCode::invalid_argument, {one.second}, [&] { (void)Tuning::parse(one.first); });
    check_refused(ErrorCode::invalid_argument, {"absent.json", "No such file"},
                  [] { (void)Tuning::load("absent.json"); });
}

} // namespace
} // namespace cleat::test::tuning_test
