// What the random cases of matrix products and convolutions have in common.
#pragma once

#include "random/random.hpp"

#include <string>

namespace cleat::test {

/// The sizes of a batch of matrix products: square, skinny, deep, or several tiles in every direction.
struct ProductSizes {
    explicit ProductSizes(Draw& draw);

    Dims a_batch, b_batch, dst;
    std::int64_t rows = 0, columns = 0, depth = 0;
};

/// Element types, and the options that go with them.
struct ProductTypes {
    /// Writes a tensor of one type, as a case has it.
    struct Element {
        const char* type;
        std::string suffix{};

        [[nodiscard]] std::string of(const Dims& shape) const;
    };

    Element input, weights, bias, dst;
    std::string options;

    [[nodiscard]] static ProductTypes floats(Draw& draw);
    /// With scales under which most sums of `depth` terms fit `dst`. The weights may have theirs along `axis`.
    [[nodiscard]] static ProductTypes quantized(Draw& draw, std::int64_t depth, std::size_t axis);
};

} // namespace cleat::test
