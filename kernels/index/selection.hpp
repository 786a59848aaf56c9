// Lists whose length depends on the data. Entries past the count are 0.
#pragma once

#include <cleat/index/non_max_suppression.hpp>

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// For a list that is sure to be empty.
void launch_zeros(Builder& builder, std::initializer_list<View> outputs);

/// `src` has elements.
void launch_nonzero(Builder& builder, const View& src, const View& dst, const View& count);

/// The operands are the builder's. Each class keeps at most `most` boxes, and at least one could be kept.
void launch_suppression(Builder& builder, const NonMaxSuppressionOptions& options, std::int64_t most);

} // namespace cleat::detail
