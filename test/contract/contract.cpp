#include "contract/contract.hpp"

#include <algorithm>
#include <cstdlib>

namespace cleat::test {
namespace {

struct Entry {
    const char* promise;
    const char* tags;
    Promise::Check check;
    Promise::Filter applies_to;
};

std::vector<Entry>& entries() {
    static std::vector<Entry> all;
    return all;
}

class Invoker final : public Catch::ITestInvoker {
public:
    Invoker(Promise::Check check, const Declaration& declaration) : check_{check}, declaration_{&declaration} {}
    void invoke() const override { check_(*declaration_); }

private:
    Promise::Check check_;
    const Declaration* declaration_;
};

/// A word to a line, so that it survives Catch's wrapping.
std::string replay_command(const Case& test_case, std::string_view variant) {
    std::string words = to_string(test_case);
    std::ranges::replace(words, ' ', '\n');
    return fmt::format("CLEAT_TEST_SEED={} CLEAT_TEST_VARIANT={} CLEAT_TEST_CASE='\n{}' \\\ncleat_tests replay", seed(),
                       variant, words);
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

Promise::Promise(const char* promise, const char* tags, Check check, Filter applies_to) {
    entries().push_back({promise, tags, check, applies_to});
}

void register_promises() {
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
        const Case whole = test_case.completed();
        const std::optional<Operator> op = configure_unless_declined(whole, variant);
        taken = op.has_value();
        if (taken)
            visit({whole, *op});
    };
    CHECK_NOTHROW(configure_and_visit());
    return taken;
}

void for_each_variant(const Case& test_case, const Visit& visit) {
    int taken = 0;
    for (const std::string_view variant : test_case.declaration->variants)
        taken += with_case(test_case, variant, visit) ? 1 : 0;
    CHECK(taken > 0);
}

void for_each_contract_case(const Declaration& declaration, const Visit& visit) {
    REQUIRE(!declaration.variants.empty());
    for (const std::string_view variant : declaration.variants) {
        int taken = 0;
        for (const std::string& text : suite_of(declaration).contract)
            taken += with_case(parse_case(declaration, text), variant, visit) ? 1 : 0;
        INFO("variant " << variant << " must take a contract case");
        CHECK(taken > 0);
    }
}

void check_run(const Operator& op, const Trial& trial, const RigOptions& options) {
    trial.check(Rig{op, trial.inputs(), options}.run(queue(), {.allocate = false}));
    if (op.stats().prepare_launches > 0 ||
        std::ranges::any_of(op.inputs(), [](const Operand& input) { return input.info.constant; }))
        trial.check(run_prepared(op, trial.inputs(), options));
}

void check_result(const Subject& subject) { check_run(subject.op, Trial{subject.test_case}); }

// Hidden: it runs only when named.
TEST_CASE("replay", "[.]") {
    const char* const line = std::getenv("CLEAT_TEST_CASE");
    const char* const variant = std::getenv("CLEAT_TEST_VARIANT");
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
