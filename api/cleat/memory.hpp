#pragma once

#include <cleat/slot.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

enum class MemoryLifetime {
    Temporary,  ///< Scratch for one run. Concurrent runs each need their own.
    Prepare,    ///< Scratch for `prepare`; free once its work has finished.
    Persistent, ///< Derived from constant inputs by `prepare`; read-only afterwards and shared by all threads.
};

[[nodiscard]] std::string_view to_string(MemoryLifetime lifetime);

/// One slot of an operator's workspace. What it holds beforehand never matters.
struct MemoryInfo {
    Slot slot;
    MemoryLifetime lifetime = MemoryLifetime::Temporary;
    std::size_t size = 0;
    std::size_t alignment = 0;

    bool operator==(const MemoryInfo&) const = default;
};

using MemoryRequirements = std::vector<MemoryInfo>;

/// The bytes that the slots of one lifetime take when laid end to end, each at its alignment.
[[nodiscard]] std::size_t total_size(const MemoryRequirements& requirements, MemoryLifetime lifetime);

} // namespace cleat
