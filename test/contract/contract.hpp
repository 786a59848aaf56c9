// The contract suite: checks that are written once and run for every operator in the catalog.
#pragma once

#include "support/catch.hpp"
#include "support/fixture.hpp"
#include "support/oracle.hpp"
#include "support/variants.hpp"

namespace cleat::test {

/// Define one of these to get a test named "OPERATOR promise" for each operator, tagged with its name too.
struct ContractTest {
    using Check = void (*)(const Declaration&);
    using Filter = bool (*)(const Declaration&);
    ContractTest(const char* promise, const char* tags, Check check, Filter applies_to = nullptr);
};

/// Hands those tests to Catch. The catalog is not safe to read before `main`.
void register_contract_tests();

/// A completed case, configured.
struct Subject {
    Case test_case;
    Operator op;
};
using Visit = std::function<void(const Subject&)>;

/// Configures a case, and reports any failure of `visit` with the line that replays it. An empty `variant` is the
/// automatic choice; returns false if another declines the case.
bool with_case(const Case& test_case, std::string_view variant, const Visit& visit);
/// Visits a case under each variant that takes it. One at least must.
void for_each_variant(const Case& test_case, const Visit& visit);
/// Visits each of the operator's contract cases under each tested variant that takes it. Every variant must take one.
void for_each_contract_case(const Declaration& declaration, const Visit& visit);

/// One run between guards with a dirty workspace, and one more from `prepare` if there is anything to prepare.
void check_run(const Operator& op, const Oracle& oracle, const FixtureOptions& options = {});
/// The same, on the case's own data.
void check_result(const Subject& subject);
/// The root mean square of the errors in `dst` on random data, over that of the reference's results.
[[nodiscard]] double rms_error(const Subject& subject, const FixtureOptions& options = {});

} // namespace cleat::test
