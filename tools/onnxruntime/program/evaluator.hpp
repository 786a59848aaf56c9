// Values that configuring needs: shapes, axes, scales. Models compute these from other shapes, or take them as inputs.
#pragma once

#include "onnxruntime/program/host_calls.hpp"

#include <functional>

namespace cleat::onnx {

/// Thrown for a value that only the device can compute, so that what needs it waits for the next stage.
struct Deferred {};

/// The elements in row-major order. Marks the inputs that it reads. Nothing if one of those has no data, or if a dry
/// run meets what would be `Deferred`.
std::optional<Numbers> read_numbers(Program& program, const Value& value);
std::optional<Dims> read_integers(Program& program, const Value& value);

/// As a dense array, if the host can compute the value from initializers and literals alone.
std::optional<std::vector<std::byte>> fold(const Program& program, const Value& value);

/// Integers saturate.
std::vector<std::byte> bytes_of(const Numbers& numbers, DataType type);

/// Whether the value lies in an initializer or a literal, and all its integers pass the test.
bool is_known_to_hold(const Program& program, const Value& value, const std::function<bool(std::int64_t)>& test);

/// Its elements, if it lies in an initializer or a literal and is no larger. Otherwise none.
Dims fixed_integers(const Program& program, const Value& value);

/// The one element that a value has or repeats, if it lies in an initializer or a literal.
std::optional<long double> fixed_number(const Program& program, const Value& value);

/// The one element of a value, if it lies in an initializer.
std::optional<double> constant_scalar(const Program& program, const Value& value);

} // namespace cleat::onnx
