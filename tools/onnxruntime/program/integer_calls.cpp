#include "onnxruntime/program/integer_calls.hpp"

#include "onnxruntime/program/views.hpp"

#include <cleat/nn/gemm.hpp>
#include <cleat/nn/gemm_lowp.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/reduce.hpp>
#include <cleat/tensor/resize.hpp>

#include <algorithm>
#include <cmath>

namespace cleat::onnx {
namespace {

/// A product adds its bias to the plain sums. Makes it so, if its scales are theirs.
bool to_units_of_sums(Value& bias, const Quantization& a, const Quantization& b) {
    const Quantization own = std::exchange(bias.info.quantization, {});
    const std::size_t count = std::max({own.scales.size(), own.zero_points.size(), b.scales.size()});
    if (count > 1 && b.scales.size() > 1 && b.scales.size() != static_cast<std::size_t>(bias.info.elements()))
        return false;
    for (std::size_t i = 0; i < count; ++i)
        if (own.zero_point(i) != 0 || std::abs(own.scale(i) / (a.scale() * b.scale(i)) - 1) > 1e-6F)
            return false;
    return true;
}

/// Its inputs are the two factors, then any bias.
std::optional<Call> integer_product(Call call) {
    Arguments& inputs = call.inputs;
    const auto quantization = [&](std::size_t i) { return inputs[i].value.info.quantization; };
    if (inputs.size() > 2 && !to_units_of_sums(inputs[2].value, quantization(0), quantization(1)))
        return std::nullopt;
    if (const GemmOptions* gemm = call.as<Gemm>()) {
        if (gemm->alpha != 1 || gemm->trans_a || (inputs.size() > 2 && gemm->beta != 1))
            return std::nullopt;
        if (inputs.size() > 2) {
            inputs[2].slot = Slot::bias;
            for (Value& bias = inputs[2].value; bias.info.rank() > 1 && bias.info.shape[0] == 1;)
                bias = squeezed(bias, 0);
        }
        call.options = GemmLowpOptions{.trans_b = gemm->trans_b, .activation = gemm->activation};
        call.kind = &GemmLowp::declaration();
    }
    return call;
}

} // namespace

bool is_quantization(const Call& call) {
    const Quantization& quantization = call.result().info.quantization;
    return call.as<Copy>() != nullptr && call.input(Slot::src)->info.quantization.empty() && !quantization.empty() &&
           !quantization.is_per_axis();
}

std::optional<Value> integers_behind(const Program& program, const Value& value) {
    const Call* writer = program.writer_of(value);
    if (writer == nullptr || writer->as<Copy>() == nullptr || !writer->result().info.quantization.empty())
        return std::nullopt;
    const TensorInfo& reals = writer->result().info;
    const Value& source = *writer->input(Slot::src);
    if (source.info.quantization.empty())
        return std::nullopt;
    if (covers(value, reals, reals))
        return source;
    if (!covers(value, reals, dense_like(value.info, reals.type)) || !same_layout(source.info, reals))
        return std::nullopt;

    Value view = source;
    view.info.shape = value.info.shape;
    view.info.strides = value.info.strides;
    Quantization& quantization = view.info.quantization;
    if (!quantization.is_per_axis())
        return view;
    const std::pair channels{reals.shape[quantization.axis], reals.strides[quantization.axis]};
    for (quantization.axis = 0; quantization.axis < std::ssize(view.info.shape); ++quantization.axis)
        if (std::pair{view.info.shape[quantization.axis], view.info.strides[quantization.axis]} == channels)
            return view;
    return std::nullopt;
}

std::optional<Call> on_integers(const Program& program, Call call) {
    const bool is_product = call.is_one_of<Conv2d, Deconv2d, Gemm>();
    if (!is_product && !call.is_one_of<Binary, Concatenate, Gather, Pad, Pool2d, Reduce, Resize, Softmax>())
        return std::nullopt;
    for (auto& [slot, value, blamed_node] : call.inputs) {
        if (slot == Slot::indices)
            continue;
        const std::optional<Value> integers = integers_behind(program, value);
        if (!integers)
            return std::nullopt;
        value = *integers;
    }
    return is_product ? integer_product(std::move(call)) : call;
}

} // namespace cleat::onnx
