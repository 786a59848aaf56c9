#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct WhereOptions {};

/// A base of `Where`, because a class cannot name its own members among its bases.
struct WhereSlots {
    static constexpr Slot condition{"condition"};
};

/// `dst = condition != 0 ? a : b`, bit for bit. `condition` is u8; the others share any one type and quantization. The
/// three inputs broadcast against each other.
struct Where : WhereSlots, OperatorType<Where, WhereOptions, WhereSlots::condition, Slot::a, Slot::b> {
    static const Declaration& declaration();
};

} // namespace cleat
