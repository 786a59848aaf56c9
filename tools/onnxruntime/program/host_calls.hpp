// The operators that models use on shapes, done on the host.
#pragma once

#include "onnxruntime/program/program.hpp"

#include <functional>

namespace cleat::onnx {

/// The type holds every float and every s64 exactly.
using Numbers = std::vector<long double>;

/// Gives the elements of a value in row-major order.
using Elements = std::function<Numbers(const Value&)>;

/// Whether the call only moves or combines plain integers, or a few floats.
bool host_can_do(const Call& call);

/// The result of such a call, in row-major order.
Numbers do_on_host(const Call& call, const Elements& elements_of);

/// Puts `elements` at the places of `value`.
void scatter(const Numbers& elements, const Value& value, Numbers& storage);

} // namespace cleat::onnx
