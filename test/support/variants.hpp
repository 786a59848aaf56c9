// Which kernel variants the tests run on this device, and in what form each gets a case.
#pragma once

#include "support/case.hpp"

namespace cleat::test {

[[nodiscard]] bool uses_tensor_cores(std::string_view variant);
[[nodiscard]] bool is_winograd(std::string_view variant);

/// Whether it is for tensor cores that this device lacks. Their emulation takes many seconds to compile.
[[nodiscard]] bool runs_emulated(std::string_view variant);

/// Whether its local memory holds the largest tile for tensor cores.
[[nodiscard]] bool has_room_to_emulate();

/// Whether this device could hang or go wrong on it, so that it declines every job.
[[nodiscard]] bool is_unsafe(std::string_view variant);

/// Those that `CLEAT_TEST_VARIANTS` lists, or else all. Each word between its commas is a name, or the start of
/// several.
[[nodiscard]] std::vector<std::string_view> selected_variants(const Declaration& declaration);
/// The same, less those that are emulated unless they are listed, and those that are unsafe.
[[nodiscard]] std::vector<std::string_view> tested_variants(const Declaration& declaration);

/// The case itself, or for tensor cores the nearest ones that they take: plain f32 becomes each math and each 16-bit
/// type, and zero points along an axis become one. Winograd is offered it with its own math as well.
[[nodiscard]] std::vector<Case> forms_for(std::string_view variant, const Case& test_case);

/// The variants that had this outcome, or by default were taken, in order.
[[nodiscard]] std::vector<std::string_view> variants_in(const Operator& op,
                                                        std::optional<Choice::Outcome> outcome = {});
/// Whether one of its programs has `NAME=VALUE`.
[[nodiscard]] bool has_define(const Operator& op, std::string_view define);
[[nodiscard]] Methods methods_of(const Operator& op);

} // namespace cleat::test
