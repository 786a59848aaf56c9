#include "kernels/signal/fft.hpp"

#include "cl_kernels/args/fft.h"
#include "helpers/tensor/layout.hpp"
#include "kernels/arguments.hpp"

#include <bit>

namespace cleat::detail {

namespace {

constexpr std::int64_t largest_radix = 13;

/// None if a prime factor is too large.
Dims radices_of(std::int64_t length) {
    Dims radices;
    for (std::int64_t radix = largest_radix; radix > 1; --radix)
        for (; length % radix == 0; length /= radix)
            radices.push_back(radix);
    return length > 1 ? Dims{} : radices.empty() ? Dims{1} : radices;
}

View roots(Builder& builder, std::int64_t count, std::int64_t length, bool is_chirp, float sign) {
    View table = builder.scratch(TensorInfo{{count, 2}, DataType::f32}.as_constant());
    const KernelConfig config = KernelConfig::one_lane(builder);
    builder.launch(config.program("signal/roots.cl"), {"roots", config.groups_for(count), {}, {table}},
                   RootsArgs{to_uint(count), to_uint(length), is_chirp ? 1 : 0, sign});
    return table;
}

View spectra_like(Builder& builder, const TensorInfo& model, std::int64_t axis, std::int64_t length) {
    const Dims shape = followed_by(with_axis(model, axis, length, 1).shape, model.rank() - 1, {2});
    TensorInfo info{shape, DataType::f32};
    info.constant = model.constant;
    return builder.scratch(info);
}

/// A transform whose length has only small factors. The optional tables multiply its input and its result.
struct Passes {
    View src, dst, before, after;
    std::int64_t axis, length, hermitian_length;
    float sign, scale;
};

void launch_passes(Builder& builder, const Passes& job, const View& unity) {
    const auto signal = [&](const TensorInfo& info) {
        return Signal{to_uint(info.shape[job.axis]), to_uint(info.strides[job.axis]), to_uint(info.strides.back()),
                      to_int(info.shape.back() - 1)};
    };
    const KernelConfig config = KernelConfig::one_lane(builder);
    View from = job.src;
    std::int64_t span = 1;
    for (const std::int64_t radix : radices_of(job.length)) {
        const bool is_first = span == 1, is_last = span * radix == job.length;
        const View to = is_last ? job.dst : spectra_like(builder, job.dst.info, job.axis, job.length);
        const TensorInfo lines = with_axis(to.info, job.axis, job.length / radix, 0);
        const std::vector tensors{lines, with_axis(from.info, job.axis, 1, 0), coordinate_along(lines.shape, job.axis)};
        const FftArgs args{
            .count = to_uint(lines.elements() / lines.shape.back()),
            .butterflies = offset_calculator(tensors, axes_up_to(lines.rank() - 1)),
            .src = signal(from.info),
            .dst = signal(to.info),
            .length = to_uint(job.length),
            .span = fast_divisor(span),
            .hermitian_length = to_uint(is_first ? job.hermitian_length : 0),
            .sign = job.sign,
            .scale = is_last ? job.scale : 1,
        };
        builder.launch(config.program("signal/fft.cl")
                           .define("RADIX", radix)
                           .define("SRC_TYPE", to_string(from.info.type))
                           .define("DST_TYPE", to_string(to.info.type)),
                       {"fft_pass",
                        config.groups_for(args.count),
                        {from, unity, is_first ? job.before : View{}, is_last ? job.after : View{}},
                        {to}},
                       args);
        from = to;
        span *= radix;
    }
}

} // namespace

std::int64_t working_length(std::int64_t length) {
    return radices_of(length).empty()
               ? static_cast<std::int64_t>(std::bit_ceil(2 * static_cast<std::uint64_t>(length) - 1))
               : length;
}

void launch_fft(Builder& builder, const View& src, const View& dst, const Transform& transform) {
    const auto [axis, length, inverse, is_hermitian] = transform;
    const std::int64_t padded = working_length(length), hermitian_length = is_hermitian ? length : 0;
    const View signal = src.slice(axis, 0, std::min(src.info.shape[axis], is_hermitian ? length / 2 + 1 : length));
    const View unity = roots(builder, padded, padded, false, 1);
    const float sign = inverse ? 1 : -1, scale = inverse ? 1 / static_cast<float>(length) : 1;
    if (padded == length)
        return launch_passes(builder, {signal, dst, {}, {}, axis, length, hermitian_length, sign, scale}, unity);

    // Bluestein's algorithm: between two products with a chirp, a convolution with its conjugate.
    const View chirp = roots(builder, padded, length, true, sign),
               conjugate = roots(builder, padded, length, true, -sign);
    const View filter = builder.scratch(conjugate.info), spectra = spectra_like(builder, dst.info, axis, padded);
    launch_passes(builder, {conjugate, filter, {}, {}, 0, padded, 0, -1, 1 / static_cast<float>(padded)}, unity);
    launch_passes(builder, {signal, spectra, chirp, filter, axis, padded, hermitian_length, -1, 1}, unity);
    launch_passes(builder, {spectra, dst, {}, chirp, axis, padded, 0, 1, scale}, unity);
}

} // namespace cleat::detail
