#include "random/random_product.hpp"

#include "reference/matrix.hpp"
#include "support/case.hpp"

#include <fmt/core.h>

#include <cmath>

namespace cleat::test {
namespace {

constexpr const char* no_zero_point = ":zeros[0]";

bool is_positive(const ProductTypes::Element& element) {
    return element.type == std::string_view{"u8"} && element.suffix.ends_with(no_zero_point);
}

} // namespace

ProductSizes::ProductSizes(Draw& draw) {
    const Dims batch = draw.shape(draw.pick({0, 0, 1, 2}), 4);
    const bool deep = draw.chance(0.2), large = batch.empty() && draw.chance(0.3);
    const std::int64_t limit = deep ? 40 : large ? 560 : batch.empty() ? 272 : 140;
    rows = draw.size(draw.chance(0.2) ? 4 : limit);
    columns = draw.size(draw.chance(0.2) ? 4 : limit);
    depth = draw.size(deep ? 3000 : large ? 800 : 100);
    a_batch = draw.narrowed(batch);
    b_batch = draw.narrowed(batch);
    dst = with_matrix(broadcast(a_batch, b_batch), rows, columns);
}

std::string ProductTypes::Element::of(const Dims& shape) const {
    return fmt::format("{}[{}]{}", type, commas(shape), suffix);
}

ProductTypes ProductTypes::floats(Draw& draw) {
    const Element all{draw.float_type()};
    const std::string activation = draw.pick({"", "", "activation=relu", "activation=relu6", "activation=hard_swish"});
    return {all, all, all, all, activation + draw.math()};
}

ProductTypes ProductTypes::quantized(Draw& draw, std::int64_t depth, std::size_t axis) {
    constexpr double scale = 0.01;
    ProductTypes types{{draw.byte_type()},
                       {draw.byte_type()},
                       {"s32", ":in[-9000,9000]"},
                       {draw.pick({"s32", "u8", "s8", "s8", "s16"})},
                       draw.pick({"rounding=nearest_even", "rounding=fixed_point"})};
    const auto quantization = [&](const Element& element, bool per_axis) {
        const std::string text =
            per_axis ? draw.quantization_along(axis, element.type, scale) : draw.quantization(element.type, scale);
        return draw.chance(0.4) ? text + no_zero_point : text;
    };
    types.input.suffix = quantization(types.input, false);
    types.weights.suffix = quantization(types.weights, draw.chance(0.5));
    const std::string_view dst = types.dst.type;
    if (dst == "s32") {
        types.options += draw.pick({"", " activation=relu"});
        return types;
    }
    // A random byte lies about 74 from the middle, and the signs of the terms differ unless both factors are positive.
    const double typical_sum =
        is_positive(types.input) && is_positive(types.weights) ? 128.0 * 128 * depth : 74 * 74 * std::sqrt(depth);
    const double typical_result = dst == "s16" ? 8000 : 30;
    types.dst.suffix = draw.quantization(dst, scale * scale * typical_sum / typical_result);
    types.options += draw.pick({"", "", " activation=relu", " activation=relu6", " activation=clip,-1.3,2.1"});
    return types;
}

} // namespace cleat::test
