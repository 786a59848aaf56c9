#include "reference/indexing.hpp"

#include "reference/quantized/quantization.hpp"

namespace cleat::test {
namespace {

bool is_outside(double index, std::int64_t size) {
    return index < static_cast<double>(-size) || index >= static_cast<double>(size);
}

std::int64_t from_front(double index, std::int64_t size) { return (std::llrint(index) + size) % size; }

Real updated(ScatterReduction reduction, DataType type, Real earlier, Real later) {
    const Real result = reduction == ScatterReduction::add   ? earlier + later
                        : reduction == ScatterReduction::mul ? earlier * later
                        : reduction == ScatterReduction::max ? max(earlier, later)
                        : reduction == ScatterReduction::min ? min(earlier, later)
                                                             : later;
    if (is_float(type))
        return result;
    return type == DataType::u8 ? static_cast<std::uint8_t>(std::llrint(result.value))
                                : result.value; // Only these cases wrap.
}

} // namespace

Indexing by_elements(const Dims& table, const HostTensor& indices, std::int64_t axis) {
    axis = axis_of(table, axis);
    const auto pointer = [=](Dims index) -> std::optional<Dims> {
        if (is_outside(indices[index], table[axis]))
            return std::nullopt;
        index[axis] = from_front(indices[index], table[axis]);
        return index;
    };
    return {indices.shape, pointer, first_fault(indices, [&](double index) { return is_outside(index, table[axis]); })};
}

Indexing by_lists(const Dims& table, const HostTensor& indices, std::int64_t batch_axes) {
    const std::int64_t depth = indices.shape.back(), leading = std::ssize(indices.shape) - 1;
    Dims shape{indices.shape.begin(), indices.shape.end() - 1};
    shape.insert(shape.end(), table.begin() + batch_axes + depth, table.end());
    const auto pointer = [=](const Dims& index) -> std::optional<Dims> {
        Dims found{index.begin(), index.begin() + batch_axes}, entry{index.begin(), index.begin() + leading};
        for (entry.push_back(0); entry.back() < depth; ++entry.back()) {
            if (is_outside(indices[entry], table[found.size()]))
                return std::nullopt;
            found.push_back(from_front(indices[entry], table[found.size()]));
        }
        found.insert(found.end(), index.begin() + leading, index.end());
        return found;
    };
    Expected status{DataType::s64, {2}, {-1, 0}};
    for (std::int64_t place = std::ssize(indices.values); place-- > 0;)
        if (is_outside(indices.values[place], table[batch_axes + place % depth]))
            status.values = {static_cast<double>(place), indices.values[place]};
    return {shape, pointer, status};
}

Expectations gathered(const HostTensor& src, const Indexing& indexing, double zero) {
    const auto element = [&](const Dims& index) {
        const std::optional<Dims> found = indexing.pointer(index);
        return found ? src[*found] : zero;
    };
    return {{Slot::dst, tabulate(src.type, indexing.shape, element)}, {Slot::status, indexing.status}};
}

Expectations scattered(const HostTensor& src, const HostTensor& updates, const Indexing& indexing,
                       ScatterReduction reduction) {
    Expected dst{src.type, src.shape, {src.values.begin(), src.values.end()}};
    for_each_index(indexing.shape, [&](const Dims& index) {
        if (const std::optional<Dims> found = indexing.pointer(index)) {
            Real& element = dst.values[position_of(*found, dst.shape)];
            element = updated(reduction, src.type, element, updates[index]);
        }
    });
    return {{Slot::dst, dst}, {Slot::status, indexing.status}};
}

} // namespace cleat::test
