#include "reference/array.hpp"

#include <algorithm>

namespace cleat::test {

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit) {
    if (std::find(shape.begin(), shape.end(), 0) != shape.end())
        return;
    Dims index(shape.size());
    const auto advance = [&] {
        for (std::size_t axis = shape.size(); axis-- > 0; index[axis] = 0)
            if (++index[axis] < shape[axis])
                return true;
        return false;
    };
    do
        visit(index);
    while (advance());
}

std::size_t position_of(const Dims& index, const Dims& shape) {
    const std::size_t extra = index.size() - shape.size();
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] != 1)
            position = position * shape[axis] + index[extra + axis];
    return static_cast<std::size_t>(position);
}

Dims broadcast(Dims a, Dims b) {
    if (a.size() < b.size())
        a.swap(b);
    std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(), [](auto x, auto y) { return x == 1 ? y : x; });
    return a;
}

Expected tabulate(DataType type, const Dims& shape, const std::function<Real(const Dims&)>& element) {
    Expected result{type, shape, {}};
    for_each_index(shape, [&](const Dims& index) { result.values.push_back(element(index)); });
    return result;
}

} // namespace cleat::test
