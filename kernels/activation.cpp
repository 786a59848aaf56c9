#include "kernels/activation.hpp"

#include <cmath>
#include <limits>

namespace cleat::detail {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float largest = std::numeric_limits<float>::max();

/// The parameters that a kind takes, with their defaults.
Activation defaults_of(UnaryKind kind) {
    using enum UnaryKind;
    switch (kind) {
    case clip: return {kind, -largest, largest};
    case leaky_relu: return {kind, 0.01F};
    case thresholded_relu:
    case elu:
    case celu: return {kind, 1.0F};
    case selu: return {kind, 1.67326319F, 1.05070102F};
    case hard_sigmoid: return {kind, 0.2F, 0.5F};
    case scaled_tanh: return {kind, 1.0F, 1.0F};
    case linear: return {kind, 1.0F, 0.0F};
    default: return {kind};
    }
}

} // namespace

Activation OptionText<Activation>::parse(std::string_view list) {
    const std::vector<std::string_view> parts = split_list(list);
    if (parts.empty() || parts.size() > 3)
        refuse("expected {}, got '{}'", syntax(), list);
    const auto parameter = [&](std::size_t i) {
        return i < parts.size() ? std::optional{OptionText<float>::parse(parts[i])} : std::nullopt;
    };
    return {OptionText<UnaryKind>::parse(parts[0]), parameter(1), parameter(2)};
}

DeviceFunction device_function(const Activation& activation) {
    const std::string kind = OptionText<UnaryKind>::print(activation.kind);
    const auto parameter = [&](std::string_view name, std::optional<float> given, std::optional<float> otherwise) {
        if (given && !otherwise)
            refuse("'{}' takes no {}", kind, name);
        if (given && std::isnan(*given))
            refuse("the {} of '{}' must be a number, got NaN", name, kind);
        return given.value_or(otherwise.value_or(0));
    };
    const Activation defaults = defaults_of(activation.kind);
    const ActivationArgs args{parameter("alpha", activation.alpha, defaults.alpha),
                              parameter("beta", activation.beta, defaults.beta)};
    if (activation.kind == UnaryKind::celu && args.alpha <= 0)
        refuse("the alpha of 'celu' must be positive, got {}", args.alpha);

    switch (activation.kind) {
    case UnaryKind::identity: return {"unary_clip", {-infinity, infinity}};
    case UnaryKind::relu: return {"unary_clip", {0, infinity}};
    case UnaryKind::relu6: return {"unary_clip", {0, 6}};
    default: return {"unary_" + kind, args};
    }
}

} // namespace cleat::detail
