// The one statement of the tolerances.
//
// A reference computes in double precision and carries, beside each value, a bound on how far an evaluation in f32 may
// stray from it. Each operation adds its own rounding, at the accuracy that OpenCL C promises, to what it inherits from
// its operands. A device's result passes if it is some number within that bound, rounded once to the output's type.
// A value that was only moved has no error, so copies and integers must be exact.
#pragma once

#include <cmath>
#include <cstdint>

namespace cleat::test {

struct Real {
    double value = 0;
    double error = 0;

    Real() = default;
    Real(double exact, double bound = 0) : value{exact}, error{bound} {} // NOLINT(google-explicit-constructor)
};

/// Any number passes for it.
inline const Real unspecified{0, HUGE_VAL};

/// A constant that f32 can only approximate.
[[nodiscard]] Real rounded(double constant);

[[nodiscard]] Real operator-(Real x);
[[nodiscard]] Real operator+(Real x, Real y);
[[nodiscard]] Real operator-(Real x, Real y);
[[nodiscard]] Real operator*(Real x, Real y);
[[nodiscard]] Real operator/(Real x, Real y);

/// These two pass a NaN on.
[[nodiscard]] Real min(Real x, Real y);
[[nodiscard]] Real max(Real x, Real y);
[[nodiscard]] Real pow(Real x, Real y);

[[nodiscard]] Real sqrt(Real x);
[[nodiscard]] Real exp(Real x);
[[nodiscard]] Real log(Real x);
[[nodiscard]] Real tanh(Real x);
[[nodiscard]] Real erf(Real x);
[[nodiscard]] Real sin(Real x);
[[nodiscard]] Real cos(Real x);
/// Any other, of which OpenCL C promises that many ulps.
[[nodiscard]] Real within(double ulps, double (*function)(double), Real x);
/// A function that needs no rounding, such as `floor`.
[[nodiscard]] Real exactly(double (*function)(double), Real x);

/// A zero, with the error that Winograd's transforms add to one output. A whole patch of pixels enters it and cancels,
/// so a channel's scale is its largest pixel times the sum of its taps' sizes. `scale` is theirs, added in squares.
[[nodiscard]] Real winograd_error(std::int64_t channels, double scale);

/// How the factors of a matrix product are multiplied. All but the first use tensor cores, which add exact products in
/// f32 but round each sum toward zero, so that n products lose up to n half ulps of it.
enum class Products {
    plain,
    /// Factors of 16 bits or fewer lose nothing.
    narrow,
    /// One factor is cut off at 11 significant bits and the other is rounded there: 2^-10 + 2^-11 of a product.
    tf32,
    /// Each factor is a high and a low part, rounded at 11 bits, and low times low is left out: 3 2^-22 of a product.
    split,
};

/// A sum in any order, of terms that are products of up to three f32 factors.
class Sum {
public:
    Sum() = default;
    explicit Sum(Products products) : products_{products} {}

    void add(Real term) {
        sum_.value += term.value;
        sum_.error += term.error;
        magnitude_ += std::abs(term.value);
        ++count_;
    }
    /// A term that is multiplied as the constructor was told.
    void add_product(Real term) {
        add(term);
        product_sum_ += term.value;
        product_squares_ += term.value * term.value;
    }
    [[nodiscard]] Real total() const;

private:
    [[nodiscard]] double tensor_core_error() const;

    Products products_ = Products::plain;
    double product_sum_ = 0, product_squares_ = 0;
    Real sum_;
    double magnitude_ = 0;
    std::int64_t count_ = 0;
};

} // namespace cleat::test
