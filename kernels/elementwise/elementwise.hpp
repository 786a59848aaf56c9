#pragma once

#include "kernels/activation.hpp"
#include "kernels/expression.hpp"

namespace cleat::detail {

/// An expression with no input, in one launch.
void launch_elementwise(Builder& builder, const Expression& expression, const View& dst);

/// For a kernel that cannot take an epilogue: has `write` put its results in the workspace, and applies it from there.
void launch_with_epilogue_apart(Builder& builder, const Fused& epilogue, const std::function<void(const View&)>& write);

} // namespace cleat::detail
