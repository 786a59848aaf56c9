#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct SampleOptions {
    float temperature = 1;  ///< It divides the logits. At 0 the largest is taken, and nothing is random.
    std::int64_t top_k = 0; ///< Unless 0, only the so many largest logits take part.
    float top_p = 1;        ///< Of those, only the fewest largest whose share of the probability reaches this.
};

/// Draws the s64 token `dst[B]` from the softmax of each row of `logits[B,V]`. The draw is a function of the integers
/// `seed[B]` and `step[B]`, which may be left out at a temperature of 0.
struct Sample : OperatorByName<Sample, SampleOptions> {
    static constexpr Slot logits{"logits"}, seed{"seed"}, step{"step"};

    static const Declaration& declaration();
};

} // namespace cleat
