#pragma once

#include <cleat/activation.hpp>
#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

/// A parameter that `kind` does not take is an error.
struct UnaryOptions {
    UnaryKind kind = UnaryKind::identity;
    std::optional<float> alpha{};
    std::optional<float> beta{};
    std::optional<float> gamma{}; ///< ONNX's name for the beta of `selu`.
    std::optional<float> min{};   ///< ONNX's name for the alpha of `clip`.
    std::optional<float> max{};   ///< ONNX's name for the beta of `clip`.
    Activation activation{};
};

/// `dst = activation(kind(src))` for each element, in f32, f16 or bf16.
struct Unary : OperatorType<Unary, UnaryOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
