// What a decoder does to its queries, keys and values before its attention.
#pragma once

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// The views have CacheAppend's shapes.
void launch_cache_append(Builder& builder, const View& src, const View& positions, const View& cache,
                         std::int64_t axis);

/// The views have RotaryEmbedding's shapes.
struct Rotation {
    View src, dst, cos, sin, positions;
    bool interleaved;
    /// Optional, with `positions` of `[B]`: keys that are turned likewise, and values of their shape. They are appended
    /// to two caches of one shape and type.
    View keys{}, values{}, key_cache{}, value_cache{};

    /// How many, from 0 on, keep within the tables.
    [[nodiscard]] std::int64_t valid_positions() const;
};

void launch_rotation(Builder& builder, const Rotation& job);

} // namespace cleat::detail
