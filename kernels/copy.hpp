// Moving elements, and the one place where a layout that has no kernel of its own goes through the workspace.
#pragma once

#include "helpers/runtime/builder.hpp"

namespace cleat::detail {

/// Between any layouts and types of one shape.
void launch_copy(Builder& builder, const View& src, const View& dst);

/// `value` is one that the type of `dst` can hold.
void launch_fill(Builder& builder, const View& dst, double value);

/// A copy of `src` in the workspace, laid out as `layout`. That of a constant is made in `prepare`.
View copied_to(Builder& builder, const View& src, TensorInfo layout);

} // namespace cleat::detail
