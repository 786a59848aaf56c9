// Fourier transforms and their windows.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/fft.hpp>

#include <numbers>

namespace cleat::onnx {
namespace {

void dft(Lowering& node) {
    const std::int64_t axis = node.version() < 20 ? node.integer("axis", 1)
                              : node.has_input(2) ? node.whole_number(2, -2)
                                                  : -2;
    const std::optional<std::int64_t> length =
        node.has_input(1) ? std::optional{node.whole_number(1, 1)} : std::nullopt;
    node.output(
        node.call<Fft>({{Slot::src, node.input(0)}}, {axis, length, node.flag("inverse"), node.flag("onesided")}));
}

void stft(Lowering& node) {
    const Value signal = node.input(0).info.rank() == 2 ? unsqueezed(node.input(0), 2) : node.input(0, {-1, -1, -1});
    const std::int64_t step = node.whole_number(1, 1), samples = signal.info.shape[1];
    const std::int64_t length = node.has_input(2) ? node.input(2, {-1}).info.shape[0] : node.whole_number(3, 1);
    if (step < 1 || length < 1 || length > samples)
        refuse("a signal of {} cannot have frames of {} that lie {} apart", samples, length, step);
    Value frames = sliced(unsqueezed(signal, 2), 1, 0, (samples - length) / step + 1, step);
    frames.info.shape[2] = length;
    frames.info.strides[2] = signal.info.strides[1];
    if (node.has_input(2))
        frames = combine(node, BinaryKind::mul, frames, unsqueezed(node.input(2), 1));
    const bool is_onesided = node.flag("onesided", true), is_complex = signal.info.shape[2] == 2;
    const Value spectra = node.call<Fft>({{Slot::src, frames}}, {.onesided = is_onesided && !is_complex});
    node.output(is_onesided ? sliced(spectra, 2, 0, length / 2 + 1) : spectra);
}

/// `a0 - a1 cos(x) + a2 cos(2 x)`, where x makes one turn.
auto cosine_window(float a0, float a1, float a2) {
    return [=](Lowering& node) {
        node.ignore({"output_datatype"});
        const std::int64_t size = node.whole_number(0, 2), period = node.flag("periodic", true) ? size : size - 1;
        const auto term = [&](int harmonic, float weight) {
            const auto frequency = static_cast<float>(2 * std::numbers::pi * harmonic / static_cast<double>(period));
            const Value wave = apply(node, cast(node, coordinates(node, size), DataType::f32),
                                     {.kind = UnaryKind::linear, .alpha = frequency, .activation = {UnaryKind::cos}});
            return apply(node, wave, {UnaryKind::linear, weight, harmonic == 1 ? a0 : 0});
        };
        node.output(cast(node, combine(node, BinaryKind::add, term(1, -a1), term(2, a2)), node.output_type()));
    };
}

} // namespace

Rules signal_rules() {
    return {
        {"BlackmanWindow", cosine_window(0.42F, 0.5F, 0.08F)},
        {"DFT", dft},
        {"HammingWindow", cosine_window(25.0F / 46, 21.0F / 46, 0)},
        {"HannWindow", cosine_window(0.5F, 0.5F, 0)},
        {"STFT", stft},
    };
}

} // namespace cleat::onnx
