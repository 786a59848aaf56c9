// Whether a result is right, judged at a sample of its elements.
#pragma once

#include "host_tensor.hpp"

#include <cleat/math.hpp>

#include <cmath>
#include <functional>
#include <span>
#include <vector>

namespace cleat::bench {

/// What a reference says of one element.
struct Expected {
    double value = 0;
    /// How far the arithmetic may stray before the result is rounded to its type.
    double tolerance = 0;
};

struct Sample {
    Dims index;
    Expected expected;
};

/// The reference at every corner of `shape`, and at up to `count` points on its faces and inside.
[[nodiscard]] std::vector<Sample>
take_samples(const Dims& shape, const std::function<Expected(const Dims& index)>& reference, int count = 320);
[[nodiscard]] std::vector<double> values_at(std::span<const Sample> samples, const HostTensor& result);

/// The largest relative error of rounding once to `type`.
[[nodiscard]] double unit_roundoff(DataType type);
/// The error of summing `terms` values in f32, in any order, relative to the sum of their magnitudes. Roundings are
/// independent, so they grow as a square root; the worst case would be wide enough to hide a missing term.
[[nodiscard]] double summation_error(std::int64_t terms);

/// A sum of products, and the error that f32 may make in it.
class DotProduct {
public:
    void add(double product) {
        sum_ += product;
        magnitude_ += std::abs(product);
        ++terms_;
    }
    [[nodiscard]] double sum() const { return sum_; }
    [[nodiscard]] double magnitude() const { return magnitude_; }
    [[nodiscard]] Expected expected() const { return {sum_, summation_error(terms_) * magnitude_}; }

private:
    double sum_ = 0;
    double magnitude_ = 0;
    std::int64_t terms_ = 0;
};

/// The root mean square of the errors, over that of the reference.
[[nodiscard]] double relative_error(std::span<const Sample> samples, std::span<const double> values);

/// Throws unless every element is finite, which poison is not, and every sample is within its tolerance.
void check_ours(std::span<const Sample> samples, const HostTensor& result);
/// Throws unless a peer solved the same problem in the same type. Peers may take shortcuts that cost accuracy, such as
/// Winograd's, so only the norm of the error is judged; TF32 in place of f32 still fails. Integers must be exact.
/// Returns its `relative_error`.
double check_peer(std::span<const Sample> samples, std::span<const double> values, DataType type,
                  Math math = Math::f32);

} // namespace cleat::bench
