// A heap that runs out on demand. `operator new` is wrapped by the linker and not replaced, which suits sanitizers.
#include "support.h"

#include <cstddef>
#include <new>

namespace {
thread_local long allocations_left = -1;
}

void limit_allocations(long count) { allocations_left = count; }

extern "C" void* __real__Znwm(std::size_t size);

extern "C" void* __wrap__Znwm(std::size_t size) {
    if (allocations_left == 0)
        throw std::bad_alloc{};
    if (allocations_left > 0)
        --allocations_left;
    return __real__Znwm(size);
}
