// Matrix products.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/nn/gemm.hpp>
#include <cleat/nn/gemm_lowp.hpp>

namespace cleat::onnx {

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
Value matmul(Lowering& node, const Value& a, const Value& b) {
    const bool is_row = a.info.rank() == 1;
    const bool is_column = b.info.rank() == 1;
    const Arguments inputs{{Slot::a, is_row ? unsqueezed(a, 0) : a}, {Slot::b, is_column ? unsqueezed(b, 1) : b}};
    Value result = is_byte(a.info.type) ? node.call<GemmLowp>(inputs) : node.call<Gemm>(inputs, {.math = node.math()});
    if (is_row)
        result = squeezed(result, result.info.rank() - 2);
    return is_column ? squeezed(result, result.info.rank() - 1) : result;
}

Rules product_rules() {
    return {
        {"Gemm", [](Lowering& node) { node.output(gemm(node, factors_of(node))); }},
        {"MatMul", [](Lowering& node) { node.output(matmul(node, node.input(0), node.input(1))); }},
    };
}

} // namespace cleat::onnx
