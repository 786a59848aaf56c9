#include "onnxruntime/program/evaluator.hpp"

#include "common/elements.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/operators.hpp>

#include <algorithm>
#include <cstring>

namespace cleat::onnx {
namespace {

/// More than this is data, and no part of a shape.
constexpr std::int64_t most_elements = 64;

/// Thrown on reaching an input that a trial does not have.
struct Unknown {};

bool is_small_integer(const Argument& argument) {
    const TensorInfo& info = argument.value.info;
    return (info.type == DataType::s64 || info.type == DataType::s32 || info.type == DataType::u8) &&
           info.quantization.empty() && info.elements() <= most_elements;
}

const std::byte* host_data(Storage& storage) {
    if (storage.origin == Storage::Origin::call || storage.origin == Storage::Origin::opaque)
        refuse("it needs the values of '{}' to configure, but they are computed in the run", storage.name);
    storage.was_read = true;
    if (storage.data() == nullptr)
        throw Unknown{};
    return storage.data();
}

/// As the `binary` operator does it.
std::int64_t combine(BinaryKind kind, std::int64_t a, std::int64_t b) {
    const auto wrapping = [&](auto operation) {
        return static_cast<std::int64_t>(operation(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
    };
    switch (kind) {
    case BinaryKind::add: return wrapping(std::plus{});
    case BinaryKind::sub: return wrapping(std::minus{});
    case BinaryKind::mul: return wrapping(std::multiplies{});
    case BinaryKind::div: return b == 0 || b == -1 ? wrapping(std::multiplies{}) : a / b;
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

class Evaluator {
public:
    explicit Evaluator(Program& program) : program_{program} {}

    Dims elements_of(const Value& value) {
        Dims elements = places_of(value);
        for (std::int64_t& element : elements)
            element = load(value.storage, element);
        return elements;
    }

private:
    std::int64_t load(std::size_t index, std::int64_t place) {
        Storage& storage = program_.storages[index];
        if (const Call* call = program_.writer_of({index}); call != nullptr && is_shape_arithmetic(*call))
            return contents_of(*call)[place];
        const std::byte* data = host_data(storage);
        if (storage.info.type != DataType::s64)
            return static_cast<std::int64_t>(tools::load_element(storage.info.type, data, place));
        std::int64_t element = 0; // A double would round it.
        std::memcpy(&element, data + place * sizeof element, sizeof element);
        return element;
    }

    const Dims& contents_of(const Call& call) {
        if (!contents_.contains(&call)) {
            const Dims places = places_of(call.result());
            const Dims elements = results_of(call);
            Dims& contents = contents_[&call] = elements;
            for (std::size_t i = 0; i < places.size(); ++i)
                contents[places[i]] = elements[i];
        }
        return contents_.at(&call);
    }

    /// In row-major order.
    Dims results_of(const Call& call) {
        const Dims& shape = call.result().info.shape;
        if (const auto* options = call.as<Concatenate>())
            return concatenated(call, axis_index(options->axis, shape.size()));
        if (const auto* options = call.as<Gather>())
            return gathered(*call.input(Slot::src), options->axis, elements_of(*call.input(Slot::indices)));

        const auto operand = [&](Slot slot) { return elements_of(broadcast(*call.input(slot), shape)); };
        if (call.as<Copy>() != nullptr)
            return operand(Slot::src);
        Dims a = operand(Slot::a);
        const Dims b = operand(Slot::b);
        const Dims condition = call.as<Where>() != nullptr ? operand(Where::condition) : Dims{};
        for (std::size_t i = 0; i < a.size(); ++i)
            a[i] = call.as<Binary>() != nullptr    ? combine(call.as<Binary>()->kind, a[i], b[i])
                   : call.as<Compare>() != nullptr ? compare(call.as<Compare>()->kind, a[i], b[i])
                   : condition[i] != 0             ? a[i]
                                                   : b[i];
        return a;
    }

    Dims concatenated(const Call& call, std::size_t axis) {
        Dims results(call.result().info.elements());
        const Value whole{0, 0, {call.result().info.shape, DataType::s64}};
        std::int64_t first = 0;
        for (const auto& [slot, part] : call.inputs) {
            const Dims places = places_of(sliced(whole, axis, first, part.info.shape[axis]));
            const Dims elements = elements_of(part);
            for (std::size_t i = 0; i < places.size(); ++i)
                results[places[i]] = elements[i];
            first += part.info.shape[axis];
        }
        return results;
    }

    Dims gathered(const Value& src, std::int64_t signed_axis, const Dims& indices) {
        const Dims& shape = src.info.shape;
        const std::size_t axis = axis_index(signed_axis, shape.size());
        const std::int64_t size = shape[axis];
        const std::int64_t inner = product(shape, axis + 1, shape.size());
        const Dims elements = elements_of(src);
        Dims results;
        for (std::int64_t outer = 0; outer < product(shape, 0, axis); ++outer)
            for (const std::int64_t index : indices) {
                if (index < -size || index >= size)
                    refuse("index {} is out of range for a size of {}", index, size);
                const auto line = elements.begin() + (outer * size + (index + size) % size) * inner;
                results.insert(results.end(), line, line + inner);
            }
        return results;
    }

    Program& program_;
    std::map<const Call*, Dims> contents_;
};

} // namespace

bool is_shape_arithmetic(const Call& call) {
    const BinaryOptions* binary = call.as<Binary>();
    const bool is_known = call.as<Copy>() != nullptr || call.as<Concatenate>() != nullptr ||
                          call.as<Gather>() != nullptr || call.as<Compare>() != nullptr ||
                          call.as<Where>() != nullptr || (binary != nullptr && binary->kind <= BinaryKind::max);
    return is_known && std::ranges::all_of(call.inputs, is_small_integer) && is_small_integer(call.outputs.front());
}

std::optional<Dims> read_integers(Program& program, const Value& value) try {
    return Evaluator{program}.elements_of(value);
} catch (const Unknown&) {
    return std::nullopt;
}

std::optional<std::vector<double>> read_reals(Program& program, const Value& value) try {
    std::vector<double> reals;
    for (const std::int64_t place : places_of(value))
        reals.push_back(tools::load_element(value.info.type, host_data(program.storages[value.storage]), place));
    return reals;
} catch (const Unknown&) {
    return std::nullopt;
}

std::optional<double> constant_scalar(const Program& program, const Value& value) {
    const Storage& storage = program.storages[value.storage];
    if (storage.origin != Storage::Origin::input || !value.info.constant || value.info.elements() != 1)
        return std::nullopt;
    return tools::load_element(value.info.type, storage.data(), value.first);
}

} // namespace cleat::onnx
