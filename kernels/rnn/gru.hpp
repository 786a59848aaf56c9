// The recurrences whose only state is their output.
#pragma once

#include <cleat/activation.hpp>
#include <cleat/math.hpp>
#include <cleat/recurrent.hpp>

#include "helpers/declaration/option_text.hpp"
#include "helpers/recipe/builder.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto direction_names = std::to_array<std::string_view>({"forward", "reverse", "bidirectional"});

template <>
inline constexpr std::span<const std::string_view> choice_names<Direction> = direction_names;

constexpr std::int64_t directions_of(Direction direction) { return direction == Direction::bidirectional ? 2 : 1; }

struct GatedUnit {
    std::int64_t gates; ///< 3, or 1 for a plain RNN.
    Direction direction;
    bool linear_before_reset;
    float clip;
    std::vector<UnaryKind> activations;
    Math math;

    [[nodiscard]] std::int64_t functions() const { return gates == 1 ? 1 : 2; }
};

/// The operands are the builder's, and there is a stream.
void launch_gru(Builder& builder, const GatedUnit& unit);

} // namespace cleat::detail
