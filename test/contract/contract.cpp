#include "contract/contract.hpp"

#include <algorithm>
#include <cstdlib>

namespace cleat::test {
namespace {

struct Entry {
    const char* promise;
    const char* tags;
    ContractTest::Check check;
    ContractTest::Filter applies_to;
};

std::vector<Entry>& entries() {
    static std::vector<Entry> all;
    return all;
}

class Invoker final : public Catch::ITestInvoker {
public:
    Invoker(ContractTest::Check check, const Declaration& declaration) : check_{check}, declaration_{&declaration} {}
    void invoke() const override { check_(*declaration_); }

private:
    ContractTest::Check check_;
    const Declaration* declaration_;
};

/// A word to a line, so that it survives Catch's wrapping.
std::string replay_command(const Case& test_case, std::string_view variant) {
    std::string words = to_string(test_case);
    std::ranges::replace(words, ' ', '\n');
    return fmt::format("CLEAT_TEST_SEED={} CLEAT_REPLAY_VARIANT={} CLEAT_REPLAY_CASE='\n{}' \\\ncleat_tests replay",
                       seed(), variant, words);
}

std::optional<Operator> configure_unless_declined(const Case& test_case, std::string_view variant) {
    try {
        return test_case.configure(runtime().context.with_variant(std::string{variant}));
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported || variant.empty())
            throw;
        return std::nullopt;
    }
}

} // namespace

ContractTest::ContractTest(const char* promise, const char* tags, Check check, Filter applies_to) {
    entries().push_back({promise, tags, check, applies_to});
}

void register_contract_tests() {
    for (const Declaration* declaration : catalog())
        for (const Entry& entry : entries()) {
            if (entry.applies_to && !entry.applies_to(*declaration))
                continue;
            const std::string name = fmt::format("{} {}", declaration->name, entry.promise);
            const std::string tags = fmt::format("[{}][contract]{}", declaration->name, entry.tags);
            const Catch::AutoReg registration{CLEAT_CATCH_INVOKER(new Invoker(entry.check, *declaration)),
                                              CATCH_INTERNAL_LINEINFO, "", Catch::NameAndTags{name, tags}};
        }
}

bool with_case(const Case& test_case, std::string_view variant, const Visit& visit) {
    INFO(replay_command(test_case, variant));
    bool taken = true;
    const auto configure_and_visit = [&] {
        Case whole = test_case.completed();
        const std::optional<Operator> op = configure_unless_declined(whole, variant);
        taken = op.has_value();
        if (!taken)
            return;
        whole.methods = methods_of(*op);
        visit({whole, *op});
    };
    CHECK_NOTHROW(configure_and_visit());
    return taken;
}

void for_each_variant(const Case& test_case, const Visit& visit) {
    int taken = 0;
    for (const std::string_view variant : tested_variants(*test_case.declaration))
        taken += with_case(test_case, variant, visit) ? 1 : 0;
    CHECK(taken > 0);
}

void for_each_contract_case(const Declaration& declaration, const Visit& visit) {
    REQUIRE(!tested_variants(declaration).empty());
    for (const std::string_view variant : tested_variants(declaration)) {
        int taken = 0;
        for (const std::string& text : suite_of(declaration).contract)
            for (const Case& form : forms_for(variant, parse_case(declaration, text)))
                taken += with_case(form, variant, visit) ? 1 : 0;
        INFO("variant " << variant << " must take a contract case");
        CHECK(taken > 0);
    }
}

void check_run(const Operator& op, const Oracle& oracle, const FixtureOptions& options) {
    oracle.check(Fixture{op, oracle.inputs(), options}.run(queue(), {.allocate = false}));
    if (op.stats().prepare_launches > 0 ||
        std::ranges::any_of(op.inputs(), [](const Operand& input) { return input.info.constant; }))
        oracle.check(run_prepared(op, oracle.inputs(), options));
}

void check_result(const Subject& subject) { check_run(subject.op, Oracle{subject.test_case}); }

double rms_error(const Subject& subject, const FixtureOptions& options) {
    const Case& test_case = subject.test_case;
    const Problem problem{test_case.operands, test_case.parsed_options(), random_inputs(subject.op)};
    const Expected exact = suite_of(*test_case.declaration).reference(problem).at(Slot::dst);
    const HostTensor actual = Fixture{subject.op, problem.inputs, options}.run(queue()).at(Slot::dst);
    double errors = 0, results = 0;
    for (std::size_t i = 0; i < exact.values.size(); ++i) {
        errors += std::pow(actual.values[i] - exact.values[i].value, 2);
        results += std::pow(exact.values[i].value, 2);
    }
    return std::sqrt(errors / results);
}

// Hidden: it runs only when named.
TEST_CASE("replay", "[.]") {
    const char* const line = std::getenv("CLEAT_REPLAY_CASE");
    const char* const variant = std::getenv("CLEAT_REPLAY_VARIANT");
    REQUIRE(line != nullptr);
    std::string words = line;
    std::ranges::replace(words, '\n', ' ');
    CHECK(with_case(parse_case(words.substr(words.find_first_not_of(' '))), variant ? variant : "",
                    [](const Subject& subject) {
                        WARN(subject.op.describe());
                        check_result(subject);
                    }));
}

} // namespace cleat::test
