// Moving elements, and the one place where a layout that has no kernel of its own goes through the workspace.
#pragma once

#include "kernels/arguments.hpp"

namespace cleat::detail {

/// The types that a kernel reads, holds and writes.
struct Conversion {
    std::string_view src, scalar, dst;

    /// Within one type, elements travel as integers of their size: every bit survives, and programs are shared.
    /// Between integer types they keep their low bits unless they `saturate`.
    static Conversion between(DataType src, DataType dst, bool saturate = true);
    static Conversion through_floats(DataType src, DataType dst) { return {to_string(src), "float", to_string(dst)}; }

    [[nodiscard]] ProgramSource program(const KernelConfig& config, std::string_view file) const {
        return config.program(file).define("SRC_TYPE", src).define("SCALAR", scalar).define("DST_TYPE", dst);
    }
};

/// The element that stands for `value`, as the integer that a Conversion within its type carries. For a plain integer
/// type, `value` is one that it can hold.
std::int64_t element_bits(const TensorInfo& info, long double value);

/// The stored values, between any layouts and types of one shape.
void launch_copy(Builder& builder, const View& src, const View& dst, bool saturate = true);

/// A copy that reverses the listed axes.
void launch_reverse(Builder& builder, View src, const View& dst, const Dims& axes);

/// With the element that stands for `value`.
void launch_fill(Builder& builder, const View& dst, long double value);

/// A copy of `src` in the workspace, laid out as `layout`. That of a constant is made in `prepare`.
View copied_to(Builder& builder, const View& src, TensorInfo layout);

/// The same elements in row-major order under another shape: where they lie, or else in a dense copy.
View with_shape(Builder& builder, const View& src, const Dims& shape);

/// Workspace for weights. Where buffer arguments are dear, a constant `bias` is replaced by a copy that lies after
/// them.
View scratch_with_bias(Builder& builder, const TensorInfo& weights, View& bias);

} // namespace cleat::detail
