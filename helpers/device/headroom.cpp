#include "helpers/device/headroom.hpp"

#include "helpers/text.hpp"

#include <sys/mman.h>

namespace cleat::detail {

bool has_headroom(std::size_t bytes) {
    void* const trial =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void check_room_to_compile() {
    if (!has_headroom(room_to_compile))
        fail(ErrorCode::out_of_memory, "out of memory: the driver's compiler needs {} MiB", room_to_compile >> 20);
}

} // namespace cleat::detail
