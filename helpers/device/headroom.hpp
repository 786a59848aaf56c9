// A driver's compiler aborts or hangs if it runs out of memory, as it can under `ulimit -v`. So it is left some.
#pragma once

#include <cstddef>

namespace cleat::detail {

/// To build a program from source, and to finish a kernel at its first launch, as PoCL does.
inline constexpr std::size_t room_to_compile = 192 << 20, room_to_launch = 64 << 20;

/// Whether the process could have this much more memory. It takes none.
bool has_headroom(std::size_t bytes);
/// Throws `out_of_memory` without `room_to_compile`.
void check_room_to_compile();

} // namespace cleat::detail
