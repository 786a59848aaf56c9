#pragma once

#include "reference/array.hpp"

#include <algorithm>

namespace cleat::test {

/// What a `status` should say of these integers.
inline Expected first_fault(const HostTensor& integers, const std::function<bool(double)>& is_bad) {
    const auto found = std::ranges::find_if(integers.values, is_bad);
    if (found == integers.values.end())
        return {DataType::s64, {2}, {-1, 0}};
    return {DataType::s64, {2}, {static_cast<double>(found - integers.values.begin()), *found}};
}

} // namespace cleat::test
