// What a ProgramStore holds: the 16 bytes "cleat-program 1\n", a checksum of 16 bytes, and the driver's binary.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::detail {

/// A key that tells apart any two lists of parts.
std::string key_of(std::initializer_list<std::string_view> parts);

/// The checksum covers the key too, so an entry is good under that key alone.
std::vector<std::byte> seal(std::string_view key, std::span<const std::byte> binary);

/// The binary, as a view into `entry`. Empty if the entry is damaged, or in another format.
std::span<const std::byte> unseal(std::string_view key, std::span<const std::byte> entry);

} // namespace cleat::detail
