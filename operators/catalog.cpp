#include <cleat/operators.hpp>

#include "helpers/text.hpp"

#include <algorithm>

namespace cleat {

std::span<const Declaration* const> catalog() {
    static const std::vector<const Declaration*> sorted = [] {
        std::vector<const Declaration*> all{
#include "operators/declarations.inc" // Made from the list in meson.build.
        };
        std::ranges::sort(all, {}, &Declaration::name);
        return all;
    }();
    return sorted;
}

const Declaration& find_operator(std::string_view name) {
    std::vector<std::string_view> names;
    for (const Declaration* declaration : catalog())
        names.push_back(declaration->name);
    return *catalog()[detail::index_of_name(name, names, "operator")];
}

} // namespace cleat
