#include <cleat/tensor/random.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/elementwise/generate.hpp"
#include "operators/checks.hpp"

#include <cmath>

namespace cleat {

namespace detail {

inline constexpr auto distribution_names = std::to_array<std::string_view>({"uniform", "normal"});

template <>
inline constexpr std::span<const std::string_view> choice_names<Distribution> = distribution_names;

} // namespace detail

using namespace detail;

namespace {

Operands infer_random(const Operands& operands, const RandomOptions& options) {
    checked_choice("distribution", options.distribution);
    check_type(operands, Random::seed, DataType::s64);
    check_shape(operands, Random::seed, {2});
    if (!std::isfinite(options.offset) || !std::isfinite(options.scale))
        refuse("offset and scale must be finite, got {} and {}", options.offset, options.scale);
    const TensorInfo* given = operands.find(Slot::dst);
    const TensorInfo hint = given != nullptr ? *given : TensorInfo{};
    const TensorInfo dst{options.shape.empty() ? hint.shape : options.shape,
                         common_float_type({{Slot::dst, hint}}, Slot::dst)};
    check_descriptor(dst, "shape", true);
    return {{Slot::dst, dst}};
}

void build_random(Builder& builder, const RandomOptions& options) {
    launch_random(builder, builder.operand(Random::seed), builder.operand(Slot::dst), options);
}

} // namespace

const Declaration& Random::declaration() {
    static const Defined<Options> random{{
        .name = "random",
        .summary = "Seeded random numbers, uniform or normal",
        .types = "f32, f16 or bf16, with an s64 seed.",
        .limits = "Each number depends only on the seed and its place in row-major order. The generator is "
                  "Philox4x32-10, of whose words it takes 24 bits.",
        .inputs = {{seed, "[2]: a key, and the number of the draw"}},
        .outputs = {{Slot::dst, "any shape"}},
        .options = {{"distribution", &Options::distribution, "in [0, 1), or with a mean of 0 and a deviation of 1"},
                    {"offset", &Options::offset, "added last"},
                    {"scale", &Options::scale, "multiplies each number"},
                    {"shape", &Options::shape, "if left out, the shape of dst"}},
        .infer = infer_random,
        .build = build_random,
    }};
    return random;
}

} // namespace cleat
