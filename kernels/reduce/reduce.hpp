#pragma once

#include <cleat/tensor/reduce.hpp>

#include "helpers/declaration/option_text.hpp"
#include "helpers/recipe/builder.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto reduce_names =
    std::to_array<std::string_view>({"sum", "mean", "sum_square", "prod", "min", "max", "argmin", "argmax", "l2"});

template <>
inline constexpr std::span<const std::string_view> choice_names<ReduceKind> = reduce_names;

constexpr bool gives_index(ReduceKind kind) { return kind == ReduceKind::argmin || kind == ReduceKind::argmax; }

struct Reduction {
    View src; ///< Not empty.
    View dst; ///< The shape of `src`, with 1 for each reduced axis.
    ReduceKind kind;
    bool prefers_last = false;
};

void launch_reduction(Builder& builder, const Reduction& job);

} // namespace cleat::detail
