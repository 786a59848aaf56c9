// A seeded scene with texture at every scale. It is smooth and has no pixels of its own, so it can move by any amount.
#pragma once

#include "host_tensor.hpp"

#include <complex>
#include <functional>

namespace cleat::bench {

/// x and y, in pixels.
using Point = std::complex<double>;

/// u8 `[H,W]`, with a little sensor noise from `seed`. Each pixel shows the scene at `source(pixel)`.
[[nodiscard]] HostTensor photograph(const Dims& size, std::uint64_t seed = 0,
                                    const std::function<Point(Point)>& source = std::identity{});

/// The pixel that stands for `index` of an axis under `Border::reflect101`.
[[nodiscard]] constexpr std::int64_t reflect(std::int64_t index, std::int64_t size) {
    return index < 0 ? -index : index >= size ? 2 * (size - 1) - index : index;
}

} // namespace cleat::bench
