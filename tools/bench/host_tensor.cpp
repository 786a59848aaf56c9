#include "host_tensor.hpp"

#include "common/elements.hpp"

#include <cstring>
#include <numeric>
#include <random>

namespace cleat::bench {
namespace {

constexpr std::size_t palette_size = 1 << 12;

/// Draws from a palette of converted values, which fills hundreds of megabytes far faster than converting each.
template <class Bits>
void draw(std::span<std::byte> target, const std::byte* palette, std::uint64_t state) {
    for (std::size_t at = 0; at < target.size(); at += sizeof(Bits)) {
        state = state * 6364136223846793005U + 1442695040888963407U; // Knuth's generator; its high bits are good.
        std::memcpy(&target[at], palette + (state >> 48) % palette_size * sizeof(Bits), sizeof(Bits));
    }
}

} // namespace

HostTensor::HostTensor(TensorInfo info, std::vector<std::byte> bytes)
    : info_{std::move(info)}, bytes_{std::make_shared<const std::vector<std::byte>>(std::move(bytes))} {}

HostTensor HostTensor::random(const TensorInfo& info, std::uint64_t seed, double limit) {
    std::mt19937_64 engine{seed};
    std::uniform_real_distribution<double> uniform{-limit, limit};
    std::vector<std::byte> palette(palette_size * size_of(info.type));
    for (std::size_t i = 0; i < palette_size; ++i)
        tools::store_element(info.type, palette.data(), i, uniform(engine));

    std::vector<std::byte> bytes(info.bytes());
    switch (size_of(info.type)) {
    case 1: draw<std::uint8_t>(bytes, palette.data(), engine()); break;
    case 2: draw<std::uint16_t>(bytes, palette.data(), engine()); break;
    case 4: draw<std::uint32_t>(bytes, palette.data(), engine()); break;
    default: draw<std::uint64_t>(bytes, palette.data(), engine());
    }
    return {info, std::move(bytes)};
}

double HostTensor::at(const Dims& index) const {
    return element(std::inner_product(index.begin(), index.end(), info_.strides.begin(), std::int64_t{}));
}

double HostTensor::element(std::int64_t position) const {
    return tools::load_element(info_.type, bytes_->data(), static_cast<std::size_t>(position));
}

} // namespace cleat::bench
