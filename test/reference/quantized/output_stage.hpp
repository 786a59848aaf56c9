#pragma once

#include "reference/quantized/quantization.hpp"

#include <cleat/activation.hpp>

namespace cleat::test {

/// What a product or a convolution makes of a sum of `centered` inputs. For integers the result is exact.
class OutputStage {
public:
    template <class Options>
    OutputStage(const Problem& problem, Slot input, Slot weights, const Options& options)
        : input_{problem.operands.at(input)}, weights_{problem.operands.at(weights)},
          dst_{problem.operands.at(Slot::dst)}, activation_{options.activation}, rounding_{options.rounding} {}

    [[nodiscard]] DataType type() const { return is_float(input_.type) ? input_.type : dst_.type; }
    /// `channel` picks the scale of the weights.
    [[nodiscard]] Real operator()(const Sum& sum, std::int64_t channel) const;

private:
    TensorInfo input_, weights_, dst_;
    Activation activation_;
    Rounding rounding_;
};

} // namespace cleat::test
