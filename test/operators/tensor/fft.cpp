#include "reference/axes.hpp"
#include "support/suite.hpp"

#include <cleat/tensor/fft.hpp>

#include <complex>
#include <numbers>

namespace cleat::test::fft_test {
namespace {

using Complex = std::complex<double>;

std::vector<Complex> signal_at(const HostTensor& src, Dims index, std::int64_t axis, std::int64_t length,
                               bool is_hermitian) {
    std::vector<Complex> signal(length);
    for (std::int64_t n = 0; n < std::min(is_hermitian ? length / 2 + 1 : length, src.shape[axis]); ++n) {
        index[axis] = n;
        index.back() = 0;
        const double* const parts = &src[index];
        signal[n] = {parts[0], src.shape.back() == 2 ? parts[1] : 0};
        if (is_hermitian)
            signal[(length - n) % length] = std::conj(signal[n]);
    }
    return signal;
}

Expectations reference(const Problem& problem) {
    const auto& options = problem.options<FftOptions>();
    const HostTensor& src = problem[Slot::src];
    const bool gives_reals = options.inverse && options.onesided;
    const std::int64_t axis = axis_of(src.shape, options.axis);
    const std::int64_t length = options.dft_length.value_or(gives_reals ? 2 * (src.shape[axis] - 1) : src.shape[axis]);
    Dims shape = src.shape;
    shape[axis] = options.onesided && !options.inverse ? length / 2 + 1 : length;
    shape.back() = gives_reals ? 1 : 2;
    const auto size = static_cast<double>(length);
    const auto element = [&](const Dims& index) {
        Complex sum;
        double energy = 0, n = 0;
        for (const Complex x : signal_at(src, index, axis, length, gives_reals)) {
            sum += x * std::polar(1.0, (options.inverse ? 2 : -2) * std::numbers::pi * n++ *
                                           static_cast<double>(index[axis]) / size);
            energy += std::norm(x);
        }
        // An FFT spreads its roundings over all frequencies: a few to each of its stages, relative to the signal's
        // norm.
        const Real part{index.back() == 0 ? sum.real() : sum.imag(),
                        0x1p-22 * std::log2(2 * size) * (std::sqrt(energy) + std::abs(sum))};
        return options.inverse ? part / size : part;
    };
    return {{Slot::dst, tabulate(src.type, shape, element)}};
}

std::string random_case(Draw& draw) {
    const std::int64_t inverse = draw.between(0, 1), onesided = draw.between(0, 1);
    return fmt::format("src=f32[{},{},{},{}] axis=1 dft_length={} inverse={} onesided={}", draw.between(1, 3),
                       draw.between(1, 90), draw.between(1, 3), onesided == 1 ? inverse + 1 : draw.between(1, 2),
                       draw.pick({20, 64, 19, 31}), inverse, onesided);
}

const RegisteredSuite suite{{
    .name = "fft",
    .reference = reference,
    .mixes_floats = true,
    .has_tables = true,
    .contract = {"src=f32[3,20,2]", "src=f32[2,17,1] onesided=1"},
    .edges =
        {
            "src=f32[2,1]:is[1,3] dst=f32[2,2]:is[4,0,-2,0]",
            "src=f32[2,2]:is[4,0,-2,0] inverse=1 onesided=1 dst=f32[2,1]:is[1,3]",
            "src=f32[3,1,2]",
            "src=f32[2,9,2] dft_length=17 inverse=1 onesided=1",
            "src=f32[9,20,1]:strides[5,1,1] onesided=1",
            "src=f32[0,4,2]",
            "src=f32[2,0,2] dft_length=2",
        },
    .features = {"src=f32[1001,2] inverse=1", "src=f16[2,400,1] onesided=1", "src=f32[1021,2]"},
    .random_case = random_case,
    .refusals =
        {
            {"src=f32[4,3] dst=f32[4,2]", "src"},
            {"src=f32[4,2] dst=f32[4,2] axis=1", "axis"},
            {"src=f32[4,2] dst=f32[3,2] onesided=1", "onesided"},
            {"src=f32[4,2] dst=f32[0,2] dft_length=0", "dft_length"},
            {"src=s32[4,2] dst=s32[4,2]", "src"},
        },
}};

} // namespace
} // namespace cleat::test::fft_test
