#include "support/suite.hpp"

#include <stdexcept>

namespace cleat::test {
namespace {

std::unordered_map<std::string_view, Suite>& suites() {
    static std::unordered_map<std::string_view, Suite> by_name;
    return by_name;
}

} // namespace

Products Problem::products(Slot factor, Math math) const {
    if (!methods.tensor_cores)
        return Products::plain;
    if (operands.at(factor).type != DataType::f32)
        return Products::narrow;
    return math == Math::tf32 ? Products::tf32 : math == Math::split ? Products::split : Products::plain;
}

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
