// Whatever `validate` accepts configures, runs and is right. Whatever it refuses comes with a message.
#include "contract/contract.hpp"
#include "random/mutation.hpp"
#include "spy/spy.hpp"
#include "support/errors.hpp"

#include <algorithm>
#include <limits>
#include <set>

namespace cleat::test {
namespace {

bool suits_reference(const Case& whole) {
    constexpr std::int64_t most = 4000;
    return std::ranges::all_of(whole.operands, [](const Operand& operand) {
        const TensorInfo& info = operand.info;
        return info.elements() <= most && info.bytes() <= 16 * most &&
               std::ranges::all_of(info.shape, [](std::int64_t size) { return size <= most; });
    });
}

/// Checks any number of cases, but compiles programs for only a few: the rest run if theirs are there already.
class PropertyChecker {
public:
    explicit PropertyChecker(const Declaration& declaration) : declaration_{declaration} {
        for (const std::string& text : suite_of(declaration).contract) {
            Case& valid = seeds_.emplace_back(parse_case(declaration, text));
            std::erase_if(valid.values, [&](const auto& known) { return valid.is_output(known.first); });
            static_cast<void>(valid.completed().configure(runtime().context));
        }
    }

    /// Valid cases, with no known answers.
    [[nodiscard]] const std::vector<Case>& seeds() const { return seeds_; }

    void examine(const Case& test_case) {
        const std::string line = to_string(test_case);
        if (!seen_.insert(line).second)
            return;
        INFO(line);
        if (const std::optional<Case> whole = accepted(test_case);
            whole && configures(*whole) && suits_reference(*whole)) {
            with_case(*whole, "", check_result);
            ++runs;
        }
    }

    int builds_left = 0;
    int refusals = 0;
    int runs = 0;

private:
    std::optional<Case> accepted(Case test_case) {
        try {
            test_case = test_case.completed();
        } catch (const Error&) { // `validate` must say the same, of what was given.
            CHECK(!test_case.validate());
        }
        const Status status = test_case.validate();
        if (status)
            return test_case;
        ++refusals;
        const std::string subject = fmt::format("{}: ", declaration_.name);
        CHECK((status.message().starts_with(subject) && status.message() != subject));
        check_refused(ErrorCode::invalid_argument, {status.message()},
                      [&] { static_cast<void>(test_case.configure(runtime().context)); });
        return std::nullopt;
    }

    /// False if it lacks a program, or is too large for the device.
    bool configures(const Case& whole) {
        const bool may_build = builds_left > 0 && suits_reference(whole);
        const int refusable = may_build ? 0 : std::numeric_limits<int>::max();
        Spy spy;
        spy.builds_to_refuse = refusable;
        spy.refusal = CL_COMPILER_NOT_AVAILABLE;
        try {
            static_cast<void>(whole.configure(runtime().context));
        } catch (const Error& error) {
            const bool is_too_large = error.code() == ErrorCode::unsupported && !suits_reference(whole);
            if (!is_too_large && (may_build || error.code() != ErrorCode::opencl || spy.builds_to_refuse == refusable))
                FAIL_CHECK(error.what());
            return false;
        }
        builds_left -= spy.slow_calls.empty() ? 0 : 1;
        return spy.builds_to_refuse == refusable;
    }

    const Declaration& declaration_;
    std::vector<Case> seeds_;
    std::set<std::string> seen_;
};

void is_right_or_refuses_mutations(const Declaration& declaration) {
    PropertyChecker examiner{declaration};
    examiner.builds_left = effort() * effort();
    for (int round = 0; round < 300 * effort(); ++round) {
        Random random{declaration.name, static_cast<std::uint64_t>(round)};
        Case test_case = examiner.seeds()[round % examiner.seeds().size()];
        if (random.between(0, 3) == 0)
            test_case = test_case.completed();
        for (std::int64_t changes = random.between(1, 3); changes > 0; --changes)
            test_case = mutated(test_case, random);
        examiner.examine(test_case);
    }
    CHECK(examiner.refusals > 0);
    CHECK(examiner.runs > 0);
}

void is_right_or_refuses_extremes(const Declaration& declaration) {
    PropertyChecker examiner{declaration};
    examiner.builds_left = effort() * effort();
    for (const Case& valid : examiner.seeds())
        for (const Case& extreme : extremes_of(valid))
            examiner.examine(extreme);
    CHECK(examiner.refusals > 0);
    CHECK(examiner.runs > 0);
}

void refuses_sizes_that_wrap(const Declaration& declaration) {
    constexpr std::int64_t bit_16 = 1 << 16;
    const Case valid = parse_case(declaration, suite_of(declaration).contract.at(0)).completed();
    for (const auto& [slot, info] : valid.operands)
        // Each side is within the limit. Their product is 0 in 32 bits, or in 64, or 1 in 32.
        for (const Dims& shape : {Dims(2, bit_16), Dims(4, bit_16), Dims(2, max_elements)})
            for (const std::int64_t stride : {0, 1}) {
                Case wrapping = valid;
                wrapping.operands.add(slot, TensorInfo{shape, info.type}.with_strides(Dims(shape.size(), stride)));
                check_refused(ErrorCode::invalid_argument, {declaration.name, slot.name(), "too large"},
                              [&] { static_cast<void>(wrapping.configure(runtime().context)); });
            }
}

const ContractTest properties_tests[]{
    {"is right on mutated cases or refuses them", "[properties]", is_right_or_refuses_mutations},
    {"is right on extreme numbers or refuses them", "[properties]", is_right_or_refuses_extremes},
    {"refuses sizes whose product wraps", "[properties]", refuses_sizes_that_wrap},
};

} // namespace
} // namespace cleat::test
