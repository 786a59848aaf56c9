#include <cleat/tensor/fft.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/movement/copy.hpp"
#include "kernels/signal/fft.hpp"
#include "operators/checks.hpp"

namespace cleat {

using namespace detail;

namespace {

Transform transform_of(const TensorInfo& src, const FftOptions& options) {
    if (src.rank() < 2 || src.shape.back() < 1 || src.shape.back() > 2)
        refuse("src must have a signal and then an axis of 1 for real numbers or 2 for complex ones, got {}",
               to_string(src.shape));
    const std::int64_t axis = checked_axis("axis", options.axis, src.rank());
    if (axis + 1 == std::ssize(src.shape))
        refuse("axis must not be the last, which has the parts of each number");
    if (options.onesided && src.shape.back() != (options.inverse ? 2 : 1))
        refuse("onesided needs a {} src", options.inverse ? "complex" : "real");
    const bool gives_reals = options.onesided && options.inverse;
    const std::int64_t length = options.dft_length.value_or(gives_reals ? 2 * src.shape[axis] - 2 : src.shape[axis]);
    check_range("dft_length", length, 1, max_elements / 8);
    return {axis, length, options.inverse, gives_reals};
}

Operands infer_fft(const Operands& operands, const FftOptions& options) {
    const TensorInfo& src = operands.at(Slot::src);
    const Transform transform = transform_of(src, options);
    Dims shape = src.shape;
    shape.back() = 2;
    shape[transform.axis] = working_length(transform.length);
    check_descriptor({shape, DataType::f32}, "the spectrum of src", true);
    shape.back() = transform.is_hermitian ? 1 : 2;
    shape[transform.axis] = options.onesided && !options.inverse ? transform.length / 2 + 1 : transform.length;
    return {{Slot::dst, {shape, float_output(operands, Slot::src)}}};
}

void build_fft(Builder& builder, const FftOptions& options) {
    const View src = builder.operand(Slot::src), dst = builder.operand(Slot::dst);
    if (src.info.elements() == 0)
        return launch_fill(builder, dst, 0);
    launch_fft(builder, src, dst, transform_of(src.info, options));
}

} // namespace

const Declaration& Fft::declaration() {
    static const Defined<Options> fft{{
        .name = "fft",
        .summary = "The discrete Fourier transform along an axis, of any length",
        .types = any_floats,
        .workspace = "Two spectra in f32, and the roots of unity. A length with a prime factor above 13 takes spectra "
                     "of 2 to 4 times the size, for Bluestein's algorithm.",
        .limits = "For a short-time transform, let the strides of src make overlapping frames.",
        .inputs = {{Slot::src, "[..., 1] for real numbers, or [..., 2] for complex ones"}},
        .outputs = {{Slot::dst, "[..., 2], or [..., 1] for a onesided inverse"}},
        .options = {{"axis", &Options::axis, "negative counts from the end; not the last"},
                    {"dft_length", &Options::dft_length, "cuts the signal or pads it with zeros"},
                    {"inverse", &Options::inverse, "also divides by the length"},
                    {"onesided", &Options::onesided,
                     "the signal is real, and the spectrum has length / 2 + 1 frequencies"}},
        .infer = infer_fft,
        .build = build_fft,
    }};
    return fft;
}

} // namespace cleat
