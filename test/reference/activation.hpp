#pragma once

#include "reference/real.hpp"

#include <cleat/activation.hpp>

namespace cleat::test {

[[nodiscard]] Real activate(const Activation& activation, Real x);

} // namespace cleat::test
