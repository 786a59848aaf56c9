#include "onnxruntime/program/views.hpp"

#include "onnxruntime/text.hpp"

#include <algorithm>
#include <numeric>

namespace cleat::onnx {
namespace {

Dims picked(const Dims& dims, const Dims& order) {
    Dims result;
    for (const std::int64_t axis : order)
        result.push_back(dims[axis]);
    return result;
}

} // namespace

std::size_t axis_index(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count)
        refuse("axis {} is out of range for a rank of {}", axis, rank);
    return axis < 0 ? axis + count : axis;
}

Dims counting(std::size_t count) {
    Dims numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::int64_t product(const Dims& shape, std::size_t begin, std::size_t end) {
    const auto axes = std::span{shape}.subspan(begin, end - begin);
    return TensorInfo{{axes.begin(), axes.end()}, DataType::u8}.elements();
}

TensorInfo dense_like(const TensorInfo& info, DataType type) {
    Dims order = counting(info.rank());
    if (std::ranges::count(info.strides, 0) == 0) // A repeated axis has no place in the order.
        std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t axis) {
            return std::pair{info.strides[axis], info.shape[axis] > 1};
        });
    const TensorInfo stored{picked(info.shape, order), type};
    TensorInfo dense{info.shape, type};
    for (std::size_t i = 0; i < order.size(); ++i)
        dense.strides[order[i]] = stored.strides[i];
    return dense;
}

bool same_layout(const TensorInfo& left, const TensorInfo& right) {
    return left.shape == right.shape && std::ranges::all_of(counting(left.rank()), [&](std::int64_t axis) {
               return left.shape[axis] == 1 || left.strides[axis] == right.strides[axis];
           });
}

bool covers(const Value& value, const TensorInfo& storage, const TensorInfo& layout) {
    return value.first == 0 && value.info.elements() == storage.elements() && same_layout(value.info, layout);
}

std::optional<Value> reshaped(const Value& value, const Dims& shape) {
    const TensorInfo& old = value.info;
    Value result = value;
    result.info.shape = shape;
    result.info.strides = TensorInfo{shape, old.type}.strides;
    if (std::ranges::any_of(shape, [](auto size) { return size < 0; }) || result.info.elements() != old.elements())
        refuse("the shape {} cannot become {}", to_string(old.shape), to_string(shape));
    if (old.elements() <= 1)
        return result;

    // From the innermost axes out, each new axis takes its elements from an evenly spaced run of the old ones.
    std::size_t unread = old.rank();
    std::int64_t run = 1;
    std::int64_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        while (run % shape[axis] != 0) {
            --unread;
            if (run == 1)
                stride = old.strides[unread];
            else if (old.shape[unread] != 1 && old.strides[unread] != stride * run)
                return std::nullopt;
            run *= old.shape[unread];
        }
        result.info.strides[axis] = stride;
        stride *= shape[axis];
        run /= shape[axis];
    }
    return result;
}

Value transposed(const Value& value, const Dims& order) {
    if (!std::ranges::is_permutation(order, counting(value.info.rank())))
        refuse("{} is no order of {} axes", to_string(order), value.info.rank());
    Value result = value;
    result.info.shape = picked(value.info.shape, order);
    result.info.strides = picked(value.info.strides, order);
    return result;
}

Value sliced(Value value, std::size_t axis, std::int64_t first, std::int64_t count, std::int64_t step) {
    TensorInfo& info = value.info;
    const std::int64_t skipped = count > 0 && info.elements() > 0 ? first * info.strides[axis] : 0;
    value.first += skipped;
    while (skipped * size_of(info.type) % info.alignment != 0)
        info.alignment /= 2;
    info.shape[axis] = count;
    info.strides[axis] *= count > 1 ? step : 1;
    return value;
}

Value broadcast(Value value, const Dims& shape) {
    const Dims original = value.info.shape;
    while (value.info.rank() < shape.size())
        value = unsqueezed(value, 0);
    for (std::size_t i = 0, axis = value.info.rank() - shape.size(); i < shape.size(); ++i, ++axis) {
        if (shape[i] == 1 || shape[i] == value.info.shape[axis])
            continue;
        if (shape[i] < 0 || value.info.shape[axis] != 1)
            refuse("the shape {} does not broadcast with {}", to_string(original), to_string(shape));
        value.info.shape[axis] = shape[i];
        value.info.strides[axis] = 0;
    }
    return value;
}

Value unsqueezed(Value value, std::size_t axis) {
    TensorInfo& info = value.info;
    const std::int64_t stride = axis < info.rank() ? info.strides[axis] * info.shape[axis] : 1;
    info.shape.insert(info.shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    info.strides.insert(info.strides.begin() + static_cast<std::ptrdiff_t>(axis), stride);
    return value;
}

Value squeezed(Value value, std::size_t axis) {
    for (Dims* dims : {&value.info.shape, &value.info.strides})
        dims->erase(dims->begin() + static_cast<std::ptrdiff_t>(axis));
    return value;
}

Dims places_of(const Value& value) {
    Dims places(value.info.elements(), value.first);
    // From the innermost axis out, each repeats the places so far, one stride on.
    std::size_t known = 1;
    for (std::size_t axis = value.info.rank(); axis-- > 0 && !places.empty(); known *= value.info.shape[axis])
        for (std::size_t i = known; i < known * value.info.shape[axis]; ++i)
            places[i] = places[i - known] + value.info.strides[axis];
    return places;
}

} // namespace cleat::onnx
