#include "onnxruntime/program/host_calls.hpp"

#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/reverse.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/where.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace cleat::onnx {
namespace {

using Number = Numbers::value_type;

Number wrapped_product(Number a, Number b) {
    const auto bits = [](Number x) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(x)); };
    return static_cast<Number>(static_cast<std::int64_t>(bits(a) * bits(b)));
}

/// A Number holds the sum of two integers exactly, and to convert them takes many times as long as to add them.
Number wrapped(Number sum) { return sum < -0x1p63L ? sum + 0x1p64L : sum >= 0x1p63L ? sum - 0x1p64L : sum; }

/// As the `binary` operator does it. No divisor of integers is 0.
Number combine(BinaryKind kind, bool are_integers, Number a, Number b) {
    switch (kind) {
    case BinaryKind::add: return are_integers ? wrapped(a + b) : a + b;
    case BinaryKind::sub: return are_integers ? wrapped(a - b) : a - b;
    case BinaryKind::mul: return are_integers ? wrapped_product(a, b) : a * b;
    case BinaryKind::div: return !are_integers ? a / b : b == -1 ? wrapped(0 - a) : (a - std::fmod(a, b)) / b;
    case BinaryKind::min: return std::isnan(b) ? b : std::min(a, b);
    case BinaryKind::max: return std::isnan(b) ? b : std::max(a, b);
    case BinaryKind::pow: return std::pow(a, b);
    default:
        const Number rest = std::fmod(a, b);
        return kind == BinaryKind::mod && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
}

const std::map<UnaryKind, Number (*)(Number)> host_functions{
    {UnaryKind::abs, [](Number x) { return std::abs(x); }},
    {UnaryKind::ceil, [](Number x) { return std::ceil(x); }},
    {UnaryKind::floor, [](Number x) { return std::floor(x); }},
    {UnaryKind::neg, [](Number x) { return -x; }},
    {UnaryKind::reciprocal, [](Number x) { return 1 / x; }},
    {UnaryKind::round, [](Number x) { return std::nearbyint(x); }},
    {UnaryKind::sqrt, [](Number x) { return std::sqrt(x); }},
    {UnaryKind::square, [](Number x) { return x * x; }},
};

const std::map<ReduceKind, BinaryKind> host_reductions{{ReduceKind::sum, BinaryKind::add},
                                                       {ReduceKind::prod, BinaryKind::mul},
                                                       {ReduceKind::min, BinaryKind::min},
                                                       {ReduceKind::max, BinaryKind::max}};

bool gives_integers(const Call& call) { return call.result().info.type != DataType::f32; }

bool compare(CompareKind kind, Number a, Number b) {
    switch (kind) {
    case CompareKind::equal: return a == b;
    case CompareKind::not_equal: return a != b;
    case CompareKind::less: return a < b;
    case CompareKind::less_equal: return a <= b;
    case CompareKind::greater: return a > b;
    default: return a >= b;
    }
}

/// A float truncates and saturates, and NaN gives 0.
Numbers copied(const Call& call, const Elements& elements_of) {
    Numbers numbers = elements_of(*call.input(Slot::src));
    const DataType type = call.result().info.type;
    if (call.input(Slot::src)->info.type != DataType::f32 || type == DataType::f32)
        return numbers;
    const Number highest = type == DataType::u8 ? UINT8_MAX : type == DataType::s32 ? INT32_MAX : INT64_MAX;
    for (Number& x : numbers)
        x = std::isnan(x) ? 0 : std::clamp(std::trunc(x), type == DataType::u8 ? 0 : -highest - 1, highest);
    return numbers;
}

Numbers mapped(const Call& call, const Elements& elements_of) {
    Numbers numbers = elements_of(*call.input(Slot::src));
    std::ranges::transform(numbers, numbers.begin(), host_functions.at(call.as<Unary>()->kind));
    return numbers;
}

Numbers reversed(const Call& call, const Elements& elements_of) {
    Value src = *call.input(Slot::src);
    for (const std::int64_t listed : call.as<Reverse>()->axes) {
        const std::size_t axis = axis_index(listed, src.info.rank());
        src = sliced(src, axis, src.info.shape[axis] - 1, src.info.shape[axis], -1);
    }
    return elements_of(src);
}

Numbers paired(const Call& call, const Elements& elements_of) {
    const auto operand = [&](Slot slot) { return elements_of(broadcast(*call.input(slot), call.result().info.shape)); };
    Numbers a = operand(Slot::a);
    const Numbers b = operand(Slot::b);
    if (!call.blamed_node().empty() && std::ranges::count(b, 0) > 0)
        refuse("{}: integer division by zero", call.blamed_node());
    const Numbers condition = call.as<Where>() != nullptr ? operand(Where::condition) : Numbers{};
    for (std::size_t i = 0; i < a.size(); ++i)
        if (const BinaryOptions* binary = call.as<Binary>())
            a[i] = combine(binary->kind, gives_integers(call), a[i], b[i]);
        else if (const CompareOptions* comparison = call.as<Compare>())
            a[i] = compare(comparison->kind, a[i], b[i]) ? 1 : 0;
        else if (condition[i] == 0)
            a[i] = b[i];
    return a;
}

Numbers concatenated(const Call& call, const Elements& elements_of) {
    const Value whole{0, 0, {call.result().info.shape, DataType::s64}};
    const std::size_t axis = axis_index(call.as<Concatenate>()->axis, whole.info.rank());
    Numbers results(whole.info.elements());
    std::int64_t first = 0;
    for (const Argument& input : call.inputs) {
        const Value& part = input.value;
        scatter(elements_of(part), sliced(whole, axis, first, part.info.shape[axis]), results);
        first += part.info.shape[axis];
    }
    return results;
}

Numbers gathered(const Call& call, const Elements& elements_of) {
    const Dims& shape = call.input(Slot::src)->info.shape;
    const std::size_t axis = axis_index(call.as<Gather>()->axis, shape.size());
    const std::int64_t size = shape[axis];
    const std::int64_t inner = product(shape, axis + 1, shape.size());
    const Numbers elements = elements_of(*call.input(Slot::src));
    const Numbers indices = elements_of(*call.input(Slot::indices));
    Numbers results;
    for (std::int64_t outer = 0; outer < product(shape, 0, axis); ++outer)
        for (const Number number : indices) {
            const auto index = static_cast<std::int64_t>(number);
            if (index < -size || index >= size)
                refuse("{}: index out of range: {}, for a size of {}", call.blamed_node(), index, size);
            const auto line = elements.begin() + (outer * size + (index + size) % size) * inner;
            results.insert(results.end(), line, line + inner);
        }
    return results;
}

Numbers reduced(const Call& call, const Elements& elements_of) {
    const Value& src = *call.input(Slot::src);
    const Dims& axes = call.as<Reduce>()->axes;
    Dims kept = axes.empty() ? Dims(src.info.rank(), 1) : src.info.shape;
    for (const std::int64_t axis : axes)
        kept[axis_index(axis, kept.size())] = 1;
    const Numbers elements = elements_of(src);
    const Dims places = places_of(broadcast({0, 0, {kept, DataType::s64}}, src.info.shape));
    const BinaryKind kind = host_reductions.at(call.as<Reduce>()->kind);
    const Number neutral = kind == BinaryKind::min   ? HUGE_VALL
                           : kind == BinaryKind::max ? -HUGE_VALL
                           : kind == BinaryKind::mul ? 1
                                                     : 0;
    Numbers results(call.result().info.elements(), neutral);
    const bool are_integers = gives_integers(call);
    // A decoder sums its whole mask for each token, so a total stays in a register for as long as it can.
    for (std::size_t i = 0; i < elements.size();) {
        const std::int64_t place = places[i];
        Number total = results[place];
        for (; i < elements.size() && places[i] == place; ++i)
            total = are_integers && kind == BinaryKind::add ? wrapped(total + elements[i])
                                                            : combine(kind, are_integers, total, elements[i]);
        results[place] = total;
    }
    return results;
}

const std::map<std::string_view, Numbers (*)(const Call&, const Elements&)> host_operators{
    {"binary", paired},    {"compare", paired},  {"concatenate", concatenated},
    {"copy", copied},      {"gather", gathered}, {"reduce", reduced},
    {"reverse", reversed}, {"unary", mapped},    {"where", paired},
};

bool suits_host(const Argument& argument) {
    const TensorInfo& info = argument.value.info;
    const bool is_integer = info.type == DataType::s64 || info.type == DataType::s32 || info.type == DataType::u8;
    return info.quantization.empty() &&
           (is_integer || (info.type == DataType::f32 && std::cmp_less_equal(info.elements(), 2 * max_rank)));
}

bool has_known_kind(const Call& call) {
    if (const ReduceOptions* reduction = call.as<Reduce>())
        return host_reductions.contains(reduction->kind);
    if (const UnaryOptions* unary = call.as<Unary>())
        return host_functions.contains(unary->kind) && unary->activation == Activation{};
    using enum BinaryKind;
    const BinaryOptions* binary = call.as<Binary>();
    return binary == nullptr ||
           (binary->kind == pow
                ? !gives_integers(call)
                : std::ranges::count(std::array{add, sub, mul, div, min, max, mod, fmod}, binary->kind) > 0);
}

} // namespace

bool host_can_do(const Call& call) {
    return host_operators.contains(call.kind->name) && has_known_kind(call) &&
           std::ranges::all_of(call.inputs, suits_host) && suits_host(call.outputs.front());
}

Numbers do_on_host(const Call& call, const Elements& elements_of) {
    Numbers results = host_operators.at(call.kind->name)(call, elements_of);
    const DataType type = call.result().info.type;
    for (Number& result : results) // Casts and arithmetic round or wrap.
        if (type == DataType::f32)
            result = static_cast<float>(result);
        else if (const auto integer = static_cast<std::int64_t>(result); type != DataType::s64)
            result = type == DataType::s32 ? static_cast<std::int32_t>(integer) : static_cast<std::uint8_t>(integer);
    return results;
}

void scatter(const Numbers& elements, const Value& value, Numbers& storage) {
    const Dims places = places_of(value);
    for (std::size_t i = 0; i < places.size(); ++i)
        storage[places[i]] = elements[i];
}

} // namespace cleat::onnx
