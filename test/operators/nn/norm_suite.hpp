// What the tests of layer_norm and rms_norm share.
#pragma once

#include "reference/lines.hpp"
#include "support/suite.hpp"

namespace cleat::test {

/// Applies `center` to each line, then divides it by its root mean square, scales it and adds the bias.
[[nodiscard]] Expectations norm_reference(const Problem& problem, Line (*center)(Line));
/// The cases that suit both operators, with the known `answers` of one.
[[nodiscard]] Suite norm_suite(const char* name, Expectations (*reference)(const Problem&),
                               std::initializer_list<const char*> answers);

} // namespace cleat::test
