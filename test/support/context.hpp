// For tests that include the library's own copy of OpenCL's bindings, and so cannot have device.hpp.
#pragma once

#include <cleat/context.hpp>

namespace cleat::test {

[[nodiscard]] const Context& shared_context();

} // namespace cleat::test
