// Quantization whose scales and zero points are tensors, which the run may compute.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/dynamic_quantize.hpp>

namespace cleat::onnx {
namespace {

struct Codes {
    Value codes;
    std::optional<Value> zero_point;
    /// Their difference in f16, where it is at hand.
    std::optional<Value> centered{};
};

using Product = Value (*)(Lowering&, const Factors&);

Value centered(Lowering& node, const Codes& x, DataType type) {
    if (x.centered)
        return cast(node, *x.centered, type);
    const Value wide = cast(node, x.codes, type);
    return x.zero_point ? combine(node, BinaryKind::sub, wide, cast(node, *x.zero_point, type)) : wide;
}

/// F16 holds the differences of 8-bit codes exactly, and their products are summed in f32. So tensor cores take this
/// one, and the rescaling that follows becomes its epilogue.
Value real_product(Lowering& node, Product multiply, const Codes& a, const Codes& b) {
    return multiply(node,
                    {centered(node, a, DataType::f16), centered(node, b, DataType::f16), std::nullopt, DataType::f32});
}

/// `(a - za) (b - zb) = a b - za (1 b) - zb (a 1) + za zb (1 1)`, where the zero points broadcast against the product.
Value exact_product(Lowering& node, Product multiply, const Codes& a, const Codes& b) {
    const auto less_zero_point = [&](const Codes& x, const auto& product_with) {
        const Value sums = product_with(x.codes);
        if (!x.zero_point)
            return sums;
        const Value totals = product_with(broadcast(node.scalar(x.codes.info.type, 1), x.codes.info.shape));
        return combine(node, BinaryKind::sub, sums,
                       combine(node, BinaryKind::mul, totals, cast(node, *x.zero_point, DataType::s32)));
    };
    return less_zero_point(a, [&](const Value& left) {
        return less_zero_point(b, [&](const Value& right) { return multiply(node, {left, right}); });
    });
}

/// A zero point that is a list lies along `axis` of `rank`. One that is known to be 0 is left out.
Codes codes_of(Lowering& node, std::size_t codes, std::size_t zero_point, std::size_t axis = 0, std::size_t rank = 1) {
    std::optional<Value> zero = optional_input(node, zero_point);
    const std::optional<Value> own_zero = node.published(codes, "zero point");
    if (zero && own_zero && zero->storage == own_zero->storage)
        return {node.input(codes), own_zero, node.published(codes, "centered")};
    if (const Dims known = zero ? node.known_integers(*zero) : Dims{}; !known.empty() && known == Dims(known.size(), 0))
        zero.reset();
    else if (zero && zero->info.elements() == 1)
        zero = node.reshape(*zero, {});
    else if (zero && zero->info.rank() == 1)
        zero = along(node, *zero, axis, rank);
    return {node.input(codes), zero};
}

// Most models only cast the sums to floats. Then the exact ones have no reader, and are never computed.

void matmul_integer(Lowering& node) {
    const Codes a = codes_of(node, 0, 2, 0, node.input(1).info.rank() > 1 ? 2 : 1), b = codes_of(node, 1, 3);
    node.output(exact_product(node, matmul, a, b));
    node.publish("f32", real_product(node, matmul, a, b));
}

void conv_integer(Lowering& node) {
    const std::size_t rank = std::max<std::size_t>(node.input(1).info.rank(), 2);
    const Codes x = codes_of(node, 0, 2);
    if (x.zero_point && x.zero_point->info.rank() > 0)
        refuse("x_zero_point must be one number, got {}", to_string(x.zero_point->info.shape));
    node.output(exact_product(node, convolve, x, codes_of(node, 1, 3, 1, rank)));
    node.publish("f32", real_product(node, convolve, x, codes_of(node, 1, 3, 0, rank)));
}

std::vector<Value> quantize_by_range(Lowering& node) {
    return node.call(DynamicQuantize::declaration(), {{Slot::src, node.input(0)}}, DynamicQuantizeOptions{},
                     {Slot::dst, Slot::scale, DynamicQuantize::zero_point, DynamicQuantize::centered});
}

void dynamic_quantize_linear(Lowering& node) {
    const std::vector<Value> results = quantize_by_range(node);
    for (std::size_t i = 0; i < 3; ++i)
        node.output(results[i], i);
    node.publish("zero point", results[2]);
    node.publish("centered", results[3]);
}

void output_rescaled(Lowering& node, const Value& sums, const Value& a_scale, const Value& b_scale, std::size_t bias) {
    const Value scale =
        combine(node, BinaryKind::mul, cast(node, a_scale, DataType::f32), cast(node, b_scale, DataType::f32));
    Value result = combine(node, BinaryKind::mul, sums, scale);
    if (node.has_input(bias))
        result = combine(node, BinaryKind::add, result, cast(node, node.input(bias), DataType::f32));
    node.output(cast(node, node.reshape(result, sums.info.shape), node.output_type()));
}

void dynamic_quantize_matmul(Lowering& node) {
    const std::vector<Value> a = quantize_by_range(node);
    output_rescaled(node, real_product(node, matmul, {a[0], a[2], a[3]}, codes_of(node, 1, 3)), a[1], node.input(2), 4);
}

void matmul_integer_to_float(Lowering& node) {
    output_rescaled(node, real_product(node, matmul, codes_of(node, 0, 4), codes_of(node, 1, 5)), node.input(2),
                    node.input(3), 6);
}

} // namespace

Value dequantize_by_tensors(Lowering& node, const Value& x, const Value& scale,
                            const std::optional<Value>& zero_point) {
    return combine(node, BinaryKind::mul, centered(node, {x, zero_point}, DataType::f32),
                   cast(node, scale, DataType::f32));
}

Rules dynamic_quantization_rules() {
    return {
        {"ConvInteger", conv_integer},
        {"DynamicQuantizeLinear", dynamic_quantize_linear},
        {"MatMulInteger", matmul_integer},
        {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_matmul},
        {"com.microsoft.MatMulIntegerToFloat", matmul_integer_to_float},
    };
}

} // namespace cleat::onnx
