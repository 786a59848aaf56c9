// The one generator of code: from an Expression to the OpenCL C of cl_kernels/expression.h.
#pragma once

#include "cl_kernels/args/expression.h"
#include "kernels/arguments.hpp"

namespace cleat::detail {

/// Defines the macro `name` as the expression's body, adds its operands to the launch's, and writes its constants.
/// The code depends only on the kinds of its operations and the types of its operands.
void generate(ProgramSource& program, std::vector<View>& operands, std::string_view name, const Expression& expression,
              std::span<unsigned> constants);

/// An expression inside another kernel, with the tensor whose elements it computes.
struct Fused {
    Expression expression{};
    /// It has the shape of the operands, and at most FUSED_RANK axes of several elements.
    View tensor{};

    explicit operator bool() const { return static_cast<bool>(expression); }

    /// Whether the operands are evenly spaced along an axis of a view of `tensor`, so that vectors may run along it.
    [[nodiscard]] bool is_linear_along(const View& view, std::size_t axis) const;

    /// For a kernel that addresses `view` in vectors along such an axis. `name` is PROLOGUE or EPILOGUE.
    [[nodiscard]] FusedArgs bind(ProgramSource& program, std::vector<View>& operands, std::string_view name,
                                 const KernelConfig& config, const View& view, std::size_t axis) const;
};

} // namespace cleat::detail
