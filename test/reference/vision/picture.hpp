// Exact filters on pictures of whole numbers. NaN stands for a pixel that depends on an undefined border.
#pragma once

#include "reference/array.hpp"

#include <cleat/border.hpp>

namespace cleat::test {

/// `[H,W]`.
using Picture = HostTensor;

/// What surrounds a picture.
struct Surround {
    Border border = Border::reflect101;
    double value = 0;

    /// The pixel at any position of the last two axes of `planes`.
    [[nodiscard]] double at(const HostTensor& planes, std::int64_t y, std::int64_t x, std::int64_t plane = 0) const;
};

[[nodiscard]] Picture paint(const Dims& shape, const std::function<double(std::int64_t y, std::int64_t x)>& pixel);
/// `matrix` is row by row, with odd sides.
[[nodiscard]] Picture correlate(const Picture& src, const Dims& matrix, const Dims& shape, Surround surround);
/// `src`, then each level as OpenCV's pyrDown shrinks the one before.
[[nodiscard]] std::vector<Picture> pyramid_of(const Picture& src, std::int64_t levels, Border border);
/// OpenCV's INTER_LINEAR_EXACT.
[[nodiscard]] Picture resized(const Picture& src, const Dims& shape);

/// Leaves each NaN unspecified. The comparison saturates the rest.
[[nodiscard]] Expected expected_as(DataType type, const Picture& picture);

/// An option that gives a height and a width, or one value for both.
struct Size {
    std::int64_t height;
    std::int64_t width;

    /// A longer list has a height and a width for each `index`.
    explicit Size(const Dims& list, std::size_t index = 0)
        : height{list.size() > 2 ? list.at(2 * index) : list.front()}, width{list.size() > 2 ? list.at(2 * index + 1)
                                                                                             : list.back()} {}
};

} // namespace cleat::test
