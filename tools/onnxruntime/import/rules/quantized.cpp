// Quantized nodes. Most are lowered as ONNX defines them, through real values; the graph compiler finds the integer
// calls.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/unary.hpp>

namespace cleat::onnx {
namespace {

constexpr std::size_t absent = -1;

/// From the inputs at those indices. Several values lie along `axis`.
Quantization quantization_of(Lowering& node, std::size_t scale, std::size_t zero_point, const TensorInfo& tensor,
                             std::int64_t axis) {
    for (const std::size_t parameter : {scale, zero_point}) {
        node.require_given(parameter);
        if (node.has_input(parameter) && node.input(parameter).info.rank() > 1)
            refuse("input {} must be one value or a list, got {}", parameter, to_string(node.input(parameter).info));
    }
    const std::vector<double> scales = node.has_input(scale) ? node.reals(scale, 1) : std::vector{1.0};
    const Dims zero_points = node.integers(zero_point, zeros);
    Quantization quantization{{scales.begin(), scales.end()}, {zero_points.begin(), zero_points.end()}};
    if (quantization.is_per_axis())
        quantization.axis = static_cast<std::int64_t>(axis_index(axis, tensor.rank()));
    return quantization;
}

Value dequantize(Lowering& node, Value x, Quantization quantization, DataType type = DataType::f32) {
    x.info.quantization = std::move(quantization);
    return node.copy(x, dense_like(x.info, type));
}

/// The input at `index`, whose scale and zero point follow it.
Value real_input(Lowering& node, std::size_t index, std::int64_t axis = 0, DataType type = DataType::f32) {
    const Value x = node.input(index);
    return dequantize(node, x, quantization_of(node, index + 1, index + 2, x.info, axis), type);
}

/// Quantizes by the input `scale` and the zero point that follows it.
void output_quantized(Lowering& node, const Value& x, std::size_t scale, std::int64_t axis = 0) {
    if (!is_real(x.info.type))
        refuse("it must quantize floats, got {}", to_string(x.info.type));
    const Quantization quantization = quantization_of(node, scale, scale + 1, x.info, axis);
    node.output(node.copy(x, dense_like(x.info, node.output_type()).quantized(quantization)));
}

/// Two factors at inputs 0 and 3, and a bias in the units of their sums.
Factors real_factors(Lowering& node, std::int64_t channel_axis, std::size_t bias) {
    Factors factors{real_input(node, 0), real_input(node, 3, channel_axis)};
    if (node.has_input(bias)) {
        const Value sums = node.input(bias);
        Quantization unit = quantization_of(node, 4, absent, sums.info, -1);
        const float left_scale = quantization_of(node, 1, absent, factors.left.info, 0).scale();
        for (float& scale : unit.scales)
            scale *= left_scale;
        factors.addend = dequantize(node, sums, unit);
    }
    return factors;
}

std::int64_t linear_axis(Lowering& node) {
    node.ignore({"output_dtype", "saturate"}); // The output's type tells the one; the other is of 8-bit floats.
    node.require("precision", 0);
    return node.integer("axis", 1);
}

void quantize_linear(Lowering& node) {
    node.require("block_size", 0);
    output_quantized(node, node.input(0), 1, linear_axis(node));
}

/// A scale or a zero point, so that it broadcasts against `x`.
Value spread(Lowering& node, const Value& parameter, const TensorInfo& x, std::int64_t axis, std::int64_t block) {
    if (parameter.info.elements() == 1)
        return node.reshape(parameter, {});
    const std::size_t index = axis_index(axis, x.rank());
    if (block <= 0)
        return along(node, parameter, index, x.rank());
    const Value blocks =
        combine(node, BinaryKind::div, coordinates(node, x.shape[index]), node.scalar(DataType::s64, block));
    return gathered(node, parameter, axis_index(axis, parameter.info.rank()), blocks);
}

void dequantize_linear(Lowering& node) {
    const std::int64_t axis = linear_axis(node), block = node.integer("block_size", 0);
    const Value x = node.input(0);
    const std::optional<Value> zero_point = optional_input(node, 2);
    if (block == 0 && node.is_initializer(1) && (!zero_point || node.is_initializer(2)))
        return node.output(real_input(node, 0, axis, node.output_type()));
    const Value real = dequantize_by_tensors(node, x, spread(node, node.input(1), x.info, axis, block),
                                             zero_point ? std::optional{spread(node, *zero_point, x.info, axis, block)}
                                                        : std::nullopt);
    node.output(cast(node, node.reshape(real, x.info.shape), node.output_type()));
}

void qlinear_conv(Lowering& node) { output_quantized(node, convolve(node, real_factors(node, 0, 8)), 6); }

void qlinear_matmul(Lowering& node) { output_quantized(node, matmul(node, real_factors(node, -1, absent)), 6); }

void qgemm(Lowering& node) {
    if (node.real("alpha", 1) != 1)
        refuse("alpha must be 1");
    const Value result = gemm(node, real_factors(node, node.flag("transB") ? 0 : 1, 6));
    node.has_input(7) ? output_quantized(node, result, 7) : node.output(result);
}

auto qlinear_binary(BinaryKind kind) {
    return [=](Lowering& node) {
        const Value a = real_input(node, 0);
        output_quantized(node, combine(node, kind, a, real_input(node, 3)), 6);
    };
}

auto qlinear_pool(Value (*pooling)(Lowering&, const Value&, PoolKind)) {
    return [=](Lowering& node) {
        node.require("channels_last", 0);
        output_quantized(node, pooling(node, real_input(node, 0), PoolKind::avg), 3);
    };
}

auto qlinear_function(UnaryKind kind) {
    return [=](Lowering& node) {
        output_quantized(node, apply(node, real_input(node, 0), {kind, node.attribute<float>("alpha")}), 3);
    };
}

void qlinear_concat(Lowering& node) {
    std::vector<Value> parts;
    for (std::size_t index = 2; index < node.input_count(); index += 3)
        parts.push_back(real_input(node, index));
    output_quantized(node, concatenate(node, parts), 0);
}

void qlinear_softmax(Lowering& node) {
    output_quantized(node, softmax(node, real_input(node, 0), node.integer("opset", 13), false), 3);
}

} // namespace

Rules quantized_rules() {
    return {
        {"DequantizeLinear", dequantize_linear},
        {"QLinearConv", qlinear_conv},
        {"QLinearMatMul", qlinear_matmul},
        {"QuantizeLinear", quantize_linear},
        {"com.microsoft.DequantizeLinear", dequantize_linear},
        {"com.microsoft.QGemm", qgemm},
        {"com.microsoft.QLinearAdd", qlinear_binary(BinaryKind::add)},
        {"com.microsoft.QLinearAveragePool", qlinear_pool(pool)},
        {"com.microsoft.QLinearConcat", qlinear_concat},
        {"com.microsoft.QLinearGlobalAveragePool", qlinear_pool(pool_globally)},
        {"com.microsoft.QLinearLeakyRelu", qlinear_function(UnaryKind::leaky_relu)},
        {"com.microsoft.QLinearMul", qlinear_binary(BinaryKind::mul)},
        {"com.microsoft.QLinearSigmoid", qlinear_function(UnaryKind::sigmoid)},
        {"com.microsoft.QLinearSoftmax", qlinear_softmax},
        {"com.microsoft.QuantizeLinear", quantize_linear},
    };
}

} // namespace cleat::onnx
