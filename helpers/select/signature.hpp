// The text by which a Tuning knows a call. Files store it, so its spelling never changes; docs/tuning.md defines it.
#pragma once

#include <cleat/declaration.hpp>

#include <string>
#include <string_view>

namespace cleat::detail {

/// Such as `gemm a=f16[8,64] b=f16[32,64]:constant dst=f16[8,32] trans_b=true`. `options` are those that differ from
/// their defaults, so that adding an option to an operator changes no signature.
std::string signature_of(std::string_view name, const Operands& operands, const OptionTexts& options);

/// One with its words in any order and spacing, as `signature_of` would write it.
std::string canonical_signature(std::string_view signature);

} // namespace cleat::detail
