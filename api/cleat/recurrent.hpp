// What the recurrent operators share.
#pragma once

#include <cleat/slot.hpp>

namespace [[gnu::visibility("default")]] cleat {

enum class Direction { forward, reverse, bidirectional };

struct RecurrentSlots {
    static constexpr Slot lengths{"lengths"}, h0{"h0"}, h{"h"};
};

} // namespace cleat
