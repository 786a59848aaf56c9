// Tensors on the host: dense, in logical order, whatever their layout on the device.
#pragma once

#include "reference/real.hpp"

#include <cleat/slot.hpp>
#include <cleat/tensor_info.hpp>

#include <functional>
#include <unordered_map>
#include <vector>

namespace cleat::test {

/// Visits every index in row-major order.
void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit);
/// The row-major position of `index`, which broadcasts as in numpy: extra leading axes and axes of size 1 are ignored.
[[nodiscard]] std::size_t position_of(const Dims& index, const Dims& shape);
/// The shape that two others broadcast to.
[[nodiscard]] Dims broadcast(Dims a, Dims b);

template <class Element>
struct Array {
    DataType type = DataType::f32;
    Dims shape;
    std::vector<Element> values;

    const Element& operator[](const Dims& index) const { return values[position_of(index, shape)]; }

    /// One coordinate for each axis. Quick enough for inner loops.
    template <class... Coordinates>
    const Element& operator()(Coordinates... coordinates) const {
        std::int64_t position = 0;
        std::size_t axis = 0;
        ((position = position * shape[axis++] + coordinates), ...);
        return values[position];
    }
};

/// Values that `type` holds exactly.
using HostTensor = Array<double>;
using HostTensors = std::unordered_map<Slot, HostTensor>;
/// What an output should hold, before it is rounded to `type`.
using Expected = Array<Real>;
using Expectations = std::unordered_map<Slot, Expected>;

[[nodiscard]] Expected tabulate(DataType type, const Dims& shape, const std::function<Real(const Dims&)>& element);

} // namespace cleat::test
