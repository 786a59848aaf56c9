#pragma once

#include <cleat/llm/sample.hpp>

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// Dense f32 scores, of which the largest in each row is a draw. The temperature is not 0.
View noisy_logits(Builder& builder, const View& logits, const View& seed, const View& step,
                  const SampleOptions& options);

} // namespace cleat::detail
