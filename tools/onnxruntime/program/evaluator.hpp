// Values that configuring needs: shapes, axes, scales. Models compute these from other shapes, or take them as inputs.
#pragma once

#include "onnxruntime/program/program.hpp"

#include <functional>

namespace cleat::onnx {

/// The elements in row-major order, or nothing if they come from an input that a dry run does not have. Refuses a value
/// that only the device can compute. Marks the inputs that it reads.
std::optional<Dims> read_integers(Program& program, const Value& value);
std::optional<std::vector<double>> read_reals(Program& program, const Value& value);

/// Whether the value lies in an initializer or a literal, and all its integers pass the test.
bool is_known_to_hold(const Program& program, const Value& value, const std::function<bool(std::int64_t)>& test);

/// Its elements, if it lies in an initializer or a literal and is no larger. Otherwise none.
Dims fixed_integers(const Program& program, const Value& value);

/// The one element that a value has or repeats, if it lies in an initializer or a literal.
std::optional<long double> fixed_number(const Program& program, const Value& value);

/// The one element of a value, if it lies in an initializer.
std::optional<double> constant_scalar(const Program& program, const Value& value);

} // namespace cleat::onnx
