// Lines: the elements that differ only along some axes.
#pragma once

#include "reference/array.hpp"

namespace cleat::test {

using Line = std::vector<Real>;

/// `shape` with each of `axes` shrunk to 1.
[[nodiscard]] Dims collapsed(Dims shape, const Dims& axes);
/// All the lines along `axes`, as an array of the collapsed shape. Each is in row-major order.
[[nodiscard]] Array<Line> lines_of(const Array<Real>& tensor, const Dims& axes);
/// Replaces each line along `axes` by another of its length.
[[nodiscard]] Array<Real> map_lines(const Array<Real>& tensor, const Dims& axes, const std::function<Line(Line)>& map);

/// The squares are those of real numbers, which neither overflow nor vanish.
[[nodiscard]] Real sum_of_squares(const Line& line);
/// `x - mean(x)`
[[nodiscard]] Line less_mean(Line line);
/// `x / sqrt(mean(x x) + epsilon)`
[[nodiscard]] Line over_rms(Line line, Real epsilon);

} // namespace cleat::test
