// The operators that models use on shapes, done on the host.
#pragma once

#include "onnxruntime/program/program.hpp"

#include <functional>

namespace cleat::onnx {

/// Gives the elements of a value in row-major order.
using Elements = std::function<Dims(const Value&)>;

/// Whether the call only moves or combines plain integers.
bool host_can_do(const Call& call);

/// The result of such a call, in row-major order.
Dims do_on_host(const Call& call, const Elements& elements_of);

} // namespace cleat::onnx
