#include "support/suite.hpp"

#include <stdexcept>

namespace cleat::test {
namespace {

std::unordered_map<std::string_view, Suite>& suites() {
    static std::unordered_map<std::string_view, Suite> by_name;
    return by_name;
}

} // namespace

RegisteredSuite::RegisteredSuite(Suite suite) {
    const std::string_view name = suite.name;
    suites().emplace(name, std::move(suite));
}

const Suite& suite_of(const Declaration& declaration) {
    if (!suites().contains(declaration.name))
        throw std::logic_error{fmt::format("{} has no RegisteredSuite in its test file", declaration.name)};
    return suites().at(declaration.name);
}

} // namespace cleat::test
