#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// As IEEE 754 has it, only `not_equal` holds for a NaN, and the two zeros are equal.
enum class CompareKind { equal, not_equal, less, less_equal, greater, greater_equal };

struct CompareOptions {
    CompareKind kind = CompareKind::equal;
};

/// The u8 `dst` is 1 where `kind(a, b)` holds and 0 elsewhere. `a` and `b` have any one type, are not quantized, and
/// broadcast against each other.
struct Compare : OperatorType<Compare, CompareOptions, Slot::a, Slot::b> {
    static const Declaration& declaration();
};

} // namespace cleat
