// Matrix products.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/gemm.hpp>
#include <cleat/nn/gemm_lowp.hpp>

namespace cleat::onnx {
namespace {

void fused_matmul(Lowering& node) {
    node.require("transBatchA", 0);
    node.require("transBatchB", 0);
    const auto factor = [&](std::size_t index, std::string_view transposes) {
        Dims order = counting(node.input(index).info.rank());
        if (node.flag(transposes) && order.size() > 1)
            std::swap(order.rbegin()[0], order.rbegin()[1]);
        return transposed(node.input(index), order);
    };
    const Value result = matmul(node, {factor(0, "transA"), factor(1, "transB")});
    const float alpha = node.real("alpha", 1);
    node.output(alpha == 1 ? result : apply(node, result, {UnaryKind::linear, alpha}));
}

} // namespace

Value gemm(Lowering& node, const Factors& factors) {
    Arguments inputs{{Slot::a, node.flag("transA") ? transposed(factors.left, {1, 0}) : factors.left},
                     {Slot::b, factors.right}};
    if (factors.addend)
        inputs.push_back({Slot::c, *factors.addend});
    return node.call<Gemm>(inputs, {.alpha = node.real("alpha", 1),
                                    .beta = node.real("beta", 1),
                                    .trans_b = node.flag("transB"),
                                    .math = node.math()});
}

/// A vector is a row on the left, and a column on the right.
Value matmul(Lowering& node, const Factors& factors) {
    const Value &a = factors.left, &b = factors.right;
    const bool is_row = a.info.rank() == 1;
    const bool is_column = b.info.rank() == 1;
    const Arguments inputs{{Slot::a, is_row ? unsqueezed(a, 0) : a}, {Slot::b, is_column ? unsqueezed(b, 1) : b}};
    const auto typed = [&](const TensorInfo& dst) { return TensorInfo{dst.shape, factors.type.value_or(dst.type)}; };
    Value result =
        is_byte(a.info.type) ? node.call<GemmLowp>(inputs) : node.call<Gemm>(inputs, {.math = node.math()}, typed);
    if (is_row)
        result = squeezed(result, result.info.rank() - 2);
    return is_column ? squeezed(result, result.info.rank() - 1) : result;
}

Rules product_rules() {
    return {
        {"Gemm", [](Lowering& node) { node.output(gemm(node, factors_of(node))); }},
        {"MatMul", [](Lowering& node) { node.output(matmul(node, factors_of(node))); }},
        {"com.microsoft.FusedMatMul", fused_matmul},
    };
}

} // namespace cleat::onnx
