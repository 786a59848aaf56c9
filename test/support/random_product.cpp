#include "support/random_product.hpp"

#include "reference/matrix.hpp"
#include "support/case.hpp"

#include <fmt/core.h>

#include <cmath>

namespace cleat::test {

ProductSizes::ProductSizes(Draw& draw) {
    const Dims batch = draw.shape(draw.pick({0, 0, 1, 2}), 4);
    const bool deep = draw.chance(0.2);
    const std::int64_t limit = deep ? 40 : batch.empty() ? 272 : 140;
    rows = draw.size(draw.chance(0.2) ? 4 : limit);
    columns = draw.size(draw.chance(0.2) ? 4 : limit);
    depth = draw.size(deep ? 3000 : 100);
    a_batch = draw.narrowed(batch);
    b_batch = draw.narrowed(batch);
    dst = with_matrix(broadcast(a_batch, b_batch), rows, columns);
}

std::string ProductTypes::Element::of(const Dims& shape) const {
    return fmt::format("{}[{}]{}", type, commas(shape), suffix);
}

ProductTypes ProductTypes::floats(Draw& draw) {
    const Element all{draw.float_type()};
    return {all, all, all, all, draw.pick({"", "", "activation=relu", "activation=relu6", "activation=hard_swish"})};
}

ProductTypes ProductTypes::quantized(Draw& draw, std::int64_t depth, std::size_t axis) {
    constexpr double scale = 0.01;
    ProductTypes types{{draw.byte_type()},
                       {draw.byte_type()},
                       {"s32", ":in[-9000,9000]"},
                       {draw.pick({"s32", "u8", "s8", "s8", "s16"})},
                       draw.pick({"rounding=nearest_even", "rounding=fixed_point"})};
    types.input.suffix = draw.quantization(types.input.type, scale);
    types.weights.suffix = draw.chance(0.5) ? draw.quantization_along(axis, types.weights.type, scale)
                                            : draw.quantization(types.weights.type, scale);
    const std::string_view dst = types.dst.type;
    if (dst == "s32") {
        types.options += draw.pick({"", " activation=relu"});
        return types;
    }
    // A random byte lies about 74 from the middle, and the signs of the terms differ.
    const double typical_sum = 74 * 74 * std::sqrt(depth), typical_result = dst == "s16" ? 8000 : 30;
    types.dst.suffix = draw.quantization(dst, scale * scale * typical_sum / typical_result);
    types.options += draw.pick({"", "", " activation=relu", " activation=relu6", " activation=clip,-1.3,2.1"});
    return types;
}

} // namespace cleat::test
