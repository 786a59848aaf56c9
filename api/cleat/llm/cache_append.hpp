#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct CacheAppendOptions {
    std::int64_t axis = -2; ///< Of the positions. It is not the first, which is that of the conversations.
};

/// `cache[b, ..., positions[b] + s, ...] = src[b, ..., s, ...]`. The rest of `cache`, which is a state, keeps its
/// values. Nothing is written for a conversation whose entries do not all fit, and the optional `status` tells of it.
struct CacheAppend : OperatorByName<CacheAppend, CacheAppendOptions> {
    static constexpr Slot cache{"cache"};

    static const Declaration& declaration();
};

} // namespace cleat
