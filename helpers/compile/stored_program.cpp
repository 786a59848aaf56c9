#include "helpers/compile/stored_program.hpp"

#include "helpers/text.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace cleat::detail {
namespace {

constexpr std::string_view magic = "cleat-program 1\n";
constexpr std::size_t header_size = magic.size() + sizeof(XXH128_canonical_t);

std::string header_of(std::string_view key, std::span<const std::byte> binary) {
    XXH128_canonical_t checksum;
    XXH128_canonicalFromHash(&checksum,
                             XXH3_128bits_withSeed(binary.data(), binary.size(), XXH3_64bits(key.data(), key.size())));
    return std::string{magic}.append(std::begin(checksum.digest), std::end(checksum.digest));
}

} // namespace

std::string key_of(std::initializer_list<std::string_view> parts) {
    std::string whole;
    for (const std::string_view part : parts)
        whole.append(std::to_string(part.size())).append(":").append(part);
    const XXH128_hash_t hash = XXH3_128bits(whole.data(), whole.size());
    return text("{:016x}{:016x}", hash.high64, hash.low64);
}

std::vector<std::byte> seal(std::string_view key, std::span<const std::byte> binary) {
    const std::string header = header_of(key, binary);
    std::vector<std::byte> entry(header_size + binary.size());
    std::ranges::copy(binary, std::ranges::copy(std::as_bytes(std::span{header}), entry.begin()).out);
    return entry;
}

std::span<const std::byte> unseal(std::string_view key, std::span<const std::byte> entry) {
    if (entry.size() <= header_size)
        return {};
    const std::span binary = entry.subspan(header_size);
    const std::string header = header_of(key, binary);
    return std::ranges::equal(entry.first(header_size), std::as_bytes(std::span{header})) ? binary : binary.first(0);
}

} // namespace cleat::detail
