#pragma once

#include <cleat/operator.hpp>

namespace cleat::test {

/// A small Sequence with a workspace of every usual kind: from `src` and the constants `weights` and `b` to `dst`,
/// through two convolutions with a residual between them, pooling, a reshape, a product and softmax.
[[nodiscard]] Operator small_network(std::int64_t batch = 2);

} // namespace cleat::test
