#include "reference/lines.hpp"

#include <algorithm>

namespace cleat::test {

Dims collapsed(Dims shape, const Dims& axes) {
    for (const std::int64_t axis : axes)
        shape[axis] = 1;
    return shape;
}

Array<Line> lines_of(const Array<Real>& tensor, const Dims& axes) {
    Array<Line> lines{tensor.type, collapsed(tensor.shape, axes), {}};
    lines.values.resize(TensorInfo{lines.shape, lines.type}.elements());
    auto value = tensor.values.begin();
    for_each_index(tensor.shape,
                   [&](const Dims& index) { lines.values[position_of(index, lines.shape)].push_back(*value++); });
    return lines;
}

Array<Real> map_lines(const Array<Real>& tensor, const Dims& axes, const std::function<Line(Line)>& map) {
    Array<Line> lines = lines_of(tensor, axes);
    std::ranges::transform(lines.values, lines.values.begin(), map);
    std::vector<std::size_t> taken(lines.values.size());
    return tabulate(tensor.type, tensor.shape,
                    [&](const Dims& index) { return lines[index][taken[position_of(index, lines.shape)]++]; });
}

Real sum_of_squares(const Line& line) {
    Sum sum;
    for (const auto& [value, error] : line)
        sum.add({value * value, (2 * std::abs(value) + error) * error});
    return sum.total();
}

Line less_mean(Line line) {
    Sum sum;
    for (const Real x : line)
        sum.add(x);
    const Real mean = sum.total() / static_cast<double>(line.size());
    for (Real& x : line)
        x = x - mean;
    return line;
}

Line over_rms(Line line, Real epsilon) {
    const Real rms = sqrt(sum_of_squares(line) / static_cast<double>(line.size()) + epsilon);
    for (Real& x : line)
        x = x / rms;
    return line;
}

} // namespace cleat::test
