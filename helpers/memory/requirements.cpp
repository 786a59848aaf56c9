#include <cleat/memory.hpp>

#include "helpers/arithmetic.hpp"

#include <algorithm>

namespace cleat {

std::string_view to_string(MemoryLifetime lifetime) {
    switch (lifetime) {
    case MemoryLifetime::Temporary: return "Temporary";
    case MemoryLifetime::Prepare: return "Prepare";
    case MemoryLifetime::Persistent: return "Persistent";
    }
    return "unknown";
}

std::size_t total_size(const MemoryRequirements& requirements, MemoryLifetime lifetime) {
    std::size_t end = 0;
    for (const MemoryInfo& need : requirements)
        if (need.lifetime == lifetime)
            end = detail::round_up(end, std::max<std::size_t>(need.alignment, 1)) + need.size;
    return end;
}

} // namespace cleat
