#pragma once

#include "helpers/select/variant.hpp"
#include "kernels/expression.hpp"

namespace cleat::detail {

/// Rescales each line along `axis` by statistics of that line.
struct Normalization {
    View src, dst;
    std::int64_t axis;
    /// As cl_kernels/reduce/normalize.h names it.
    std::string_view kind;
    float beta = 1;
    float epsilon = 0;
    /// Optional: a value for each position along a line.
    View scale{}, bias{};
    Fused prologue{}, epilogue{};
};

const Variants<Normalization>& normalization_variants();

/// With the prologue and the epilogue that have been fused to the operator, whose `src` and `dst` are the job's.
void launch_normalization(Builder& builder, Normalization job);

} // namespace cleat::detail
