#pragma once

#include <cleat/nn/pool2d.hpp>

#include "helpers/declaration/option_text.hpp"
#include "helpers/recipe/builder.hpp"
#include "kernels/window.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto pool_names = std::to_array<std::string_view>({"max", "avg", "l2"});

template <>
inline constexpr std::span<const std::string_view> choice_names<PoolKind> = pool_names;

struct Pooling {
    View src, dst, indices;
    Window window;
    PoolKind kind;
    bool count_include_pad;
};

void launch_pooling(Builder& builder, const Pooling& job);

} // namespace cleat::detail
