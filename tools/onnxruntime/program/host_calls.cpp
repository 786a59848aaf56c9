#include "onnxruntime/program/host_calls.hpp"

#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/reverse.hpp>
#include <cleat/tensor/where.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

/// As the `binary` operator does it. No divisor is 0.
std::int64_t combine(BinaryKind kind, std::int64_t a, std::int64_t b) {
    const auto wrapping = [&](auto operation) {
        return static_cast<std::int64_t>(operation(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
    };
    switch (kind) {
    case BinaryKind::add: return wrapping(std::plus{});
    case BinaryKind::sub: return wrapping(std::minus{});
    case BinaryKind::mul: return wrapping(std::multiplies{});
    case BinaryKind::div: return b == -1 ? wrapping(std::multiplies{}) : a / b;
    case BinaryKind::min: return std::min(a, b);
    default: return std::max(a, b);
    }
}

bool compare(CompareKind kind, std::int64_t a, std::int64_t b) {
    switch (kind) {
    case CompareKind::equal: return a == b;
    case CompareKind::not_equal: return a != b;
    case CompareKind::less: return a < b;
    case CompareKind::less_equal: return a <= b;
    case CompareKind::greater: return a > b;
    default: return a >= b;
    }
}

Dims copied(const Call& call, const Elements& elements_of) { return elements_of(*call.input(Slot::src)); }

Dims reversed(const Call& call, const Elements& elements_of) {
    Value src = *call.input(Slot::src);
    for (const std::int64_t listed : call.as<Reverse>()->axes) {
        const std::size_t axis = axis_index(listed, src.info.rank());
        src = sliced(src, axis, src.info.shape[axis] - 1, src.info.shape[axis], -1);
    }
    return elements_of(src);
}

Dims paired(const Call& call, const Elements& elements_of) {
    const auto operand = [&](Slot slot) { return elements_of(broadcast(*call.input(slot), call.result().info.shape)); };
    Dims a = operand(Slot::a);
    const Dims b = operand(Slot::b);
    if (const BinaryOptions* binary = call.as<Binary>();
        binary != nullptr && binary->kind == BinaryKind::div && std::ranges::count(b, 0) > 0)
        refuse("{}: integer division by zero", call.blamed_node());
    const Dims condition = call.as<Where>() != nullptr ? operand(Where::condition) : Dims{};
    for (std::size_t i = 0; i < a.size(); ++i)
        if (const BinaryOptions* binary = call.as<Binary>())
            a[i] = combine(binary->kind, a[i], b[i]);
        else if (const CompareOptions* comparison = call.as<Compare>())
            a[i] = compare(comparison->kind, a[i], b[i]) ? 1 : 0;
        else if (condition[i] == 0)
            a[i] = b[i];
    return a;
}

Dims concatenated(const Call& call, const Elements& elements_of) {
    const Value whole{0, 0, {call.result().info.shape, DataType::s64}};
    const std::size_t axis = axis_index(call.as<Concatenate>()->axis, whole.info.rank());
    Dims results(whole.info.elements());
    std::int64_t first = 0;
    for (const Argument& input : call.inputs) {
        const Value& part = input.value;
        scatter(elements_of(part), sliced(whole, axis, first, part.info.shape[axis]), results);
        first += part.info.shape[axis];
    }
    return results;
}

Dims gathered(const Call& call, const Elements& elements_of) {
    const Dims& shape = call.input(Slot::src)->info.shape;
    const std::size_t axis = axis_index(call.as<Gather>()->axis, shape.size());
    const std::int64_t size = shape[axis];
    const std::int64_t inner = product(shape, axis + 1, shape.size());
    const Dims elements = elements_of(*call.input(Slot::src));
    const Dims indices = elements_of(*call.input(Slot::indices));
    Dims results;
    for (std::int64_t outer = 0; outer < product(shape, 0, axis); ++outer)
        for (const std::int64_t index : indices) {
            if (index < -size || index >= size)
                refuse("{}: index out of range: {}, for a size of {}", call.blamed_node(), index, size);
            const auto line = elements.begin() + (outer * size + (index + size) % size) * inner;
            results.insert(results.end(), line, line + inner);
        }
    return results;
}

Dims summed(const Call& call, const Elements& elements_of) {
    const Value& src = *call.input(Slot::src);
    const Dims& axes = call.as<Reduce>()->axes;
    Dims kept = axes.empty() ? Dims(src.info.rank(), 1) : src.info.shape;
    for (const std::int64_t axis : axes)
        kept[axis_index(axis, kept.size())] = 1;
    const Dims elements = elements_of(src),
               places = places_of(broadcast({0, 0, {kept, DataType::s64}}, src.info.shape));
    Dims sums(call.result().info.elements());
    for (std::size_t i = 0; i < elements.size(); ++i)
        sums[places[i]] = combine(BinaryKind::add, sums[places[i]], elements[i]);
    return sums;
}

const std::map<std::string_view, Dims (*)(const Call&, const Elements&)> host_operators{
    {"binary", paired},   {"compare", paired}, {"concatenate", concatenated}, {"copy", copied},
    {"gather", gathered}, {"reduce", summed},  {"reverse", reversed},         {"where", paired},
};

bool is_plain_integer(const Argument& argument) {
    const TensorInfo& info = argument.value.info;
    return (info.type == DataType::s64 || info.type == DataType::s32 || info.type == DataType::u8) &&
           info.quantization.empty();
}

} // namespace

bool host_can_do(const Call& call) {
    const ReduceOptions* const reduction = call.as<Reduce>();
    return host_operators.contains(call.kind->name) && (reduction == nullptr || reduction->kind == ReduceKind::sum) &&
           std::ranges::all_of(call.inputs, is_plain_integer) && is_plain_integer(call.outputs.front());
}

Dims do_on_host(const Call& call, const Elements& elements_of) {
    Dims results = host_operators.at(call.kind->name)(call, elements_of);
    if (const DataType type = call.result().info.type; type != DataType::s64)
        for (std::int64_t& result : results) // Casts and arithmetic wrap.
            result = type == DataType::s32 ? static_cast<std::int32_t>(result) : static_cast<std::uint8_t>(result);
    return results;
}

} // namespace cleat::onnx
