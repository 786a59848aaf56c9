// ONNX's own test vectors, as known answers. They check the references as well as the device.
#include "contract/contract.hpp"
#include "onnx/adapters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cleat::test {
namespace {

struct Mapping {
    const char* type;
    const char* line;
    /// How many vectors of ONNX 1.12 are within our limits. The others are skipped, and this keeps that honest.
    int minimum;
    adapt::Adapter adapter = adapt::as_it_is;
};

const Mapping mappings[]{
    {"Gemm", "gemm", 12, adapt::gemm},
    {"MatMul", "gemm", 3},
    {"MatMulInteger", "gemm_lowp", 1, adapt::integer_product},
    {"QLinearMatMul", "gemm_lowp", 2, adapt::qlinear_product},
    {"Conv", "conv2d", 26, adapt::windowed},
    {"ConvInteger", "conv2d", 3, adapt::integer_product},
    {"QLinearConv", "conv2d", 1, adapt::qlinear_product},
    {"ConvTranspose", "deconv2d", 12, adapt::conv_transpose},
    {"LSTM", "lstm", 4, adapt::lstm},
    {"LayerNormalization", "layer_norm", 19, adapt::layer_normalization},
    {"MaxPool", "pool2d kind=max", 20, adapt::windowed},
    {"AveragePool", "pool2d kind=avg", 14, adapt::windowed},
    {"GlobalMaxPool", "pool2d kind=max", 2},
    {"GlobalAveragePool", "pool2d kind=avg", 2},
    {"Softmax", "softmax", 10, adapt::softmax},
    {"LogSoftmax", "softmax log=1", 10, adapt::softmax},
    {"ReduceSum", "reduce kind=sum", 9, adapt::reduce},
    {"ReduceMean", "reduce kind=mean", 10, adapt::reduce},
    {"ReduceSumSquare", "reduce kind=sum_square", 8, adapt::reduce},
    {"ReduceProd", "reduce kind=prod", 8, adapt::reduce},
    {"ReduceMin", "reduce kind=min", 8, adapt::reduce},
    {"ReduceMax", "reduce kind=max", 8, adapt::reduce},
    {"ArgMin", "reduce kind=argmin", 16, adapt::reduce},
    {"ArgMax", "reduce kind=argmax", 16, adapt::reduce},
    {"Concat", "concatenate", 13},
    {"Pad", "pad", 8, adapt::pad},
    {"Gather", "gather", 6},
    {"Resize", "resize", 12, adapt::resize},
    {"Upsample", "resize coordinate_transformation_mode=asymmetric nearest_mode=floor", 1, adapt::upsample},
    {"Transpose", "permute", 8},
    {"Cast", "copy", 4},
    {"Identity", "copy", 1},
    {"QuantizeLinear", "copy", 2, adapt::quantize},
    {"DequantizeLinear", "copy", 2, adapt::dequantize},
    {"Expand", "copy", 2, adapt::expand},
    {"Slice", "copy", 7, adapt::slice},
    {"ConstantOfShape", "fill", 3, adapt::constant_of_shape},
    {"Add", "binary kind=add", 2, adapt::arithmetic},
    {"Sub", "binary kind=sub", 3, adapt::arithmetic},
    {"Mul", "binary kind=mul", 3, adapt::arithmetic},
    {"Div", "binary kind=div", 3, adapt::arithmetic},
    {"Min", "binary kind=min", 6},
    {"Max", "binary kind=max", 6},
    {"Pow", "binary kind=pow", 5},
    {"PRelu", "binary kind=prelu", 8, adapt::prelu},
    {"Equal", "compare kind=equal", 2},
    {"Less", "compare kind=less", 2},
    {"LessOrEqual", "compare kind=less_equal", 2},
    {"Greater", "compare kind=greater", 2},
    {"GreaterOrEqual", "compare kind=greater_equal", 2},
    {"Where", "where", 2},
    {"Relu", "unary kind=relu", 2},
    {"Clip", "unary kind=clip", 9, adapt::clip},
    {"LeakyRelu", "unary kind=leaky_relu", 5},
    {"ThresholdedRelu", "unary kind=thresholded_relu", 3},
    {"Elu", "unary kind=elu", 4},
    {"Selu", "unary kind=selu", 5},
    {"Celu", "unary kind=celu", 1},
    {"Sigmoid", "unary kind=sigmoid", 3},
    {"HardSigmoid", "unary kind=hard_sigmoid", 3},
    {"HardSwish", "unary kind=hard_swish", 1},
    {"Tanh", "unary kind=tanh", 3},
    {"Softplus", "unary kind=softplus", 3},
    {"Softsign", "unary kind=softsign", 2},
    {"Abs", "unary kind=abs", 1},
    {"Neg", "unary kind=neg", 2},
    {"Sign", "unary kind=sign", 1},
    {"Sqrt", "unary kind=sqrt", 3},
    {"Reciprocal", "unary kind=reciprocal", 2},
    {"Exp", "unary kind=exp", 3},
    {"Log", "unary kind=log", 2},
    {"Erf", "unary kind=erf", 1},
    {"Sin", "unary kind=sin", 2},
    {"Cos", "unary kind=cos", 2},
    {"Floor", "unary kind=floor", 2},
    {"Ceil", "unary kind=ceil", 2},
    {"Round", "unary kind=round", 1},
};

/// Tensors go to the slots in their declared order, and attributes to the options of the same name.
std::optional<Case> translate(Node node, const Mapping& mapping) {
    Case test_case = parse_case(mapping.line);
    const Declaration& declaration = *test_case.declaration;
    const bool numbered = !declaration.inputs.empty() && declaration.inputs[0].numbered;
    if (!mapping.adapter(node, test_case) || (!numbered && node.inputs.size() > declaration.inputs.size()))
        return std::nullopt;

    const auto bind = [&](Slot slot, const HostTensor& tensor) {
        if (!test_case.operands.find(slot))
            test_case.operands.add(slot, {tensor.shape, tensor.type});
        test_case.values[slot] = tensor.values;
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
        if (node.inputs[i])
            bind(numbered ? declaration.inputs[0].slot[i] : declaration.inputs[i].slot, *node.inputs[i]);
    for (std::size_t i = 0; i < node.outputs.size(); ++i)
        if (node.outputs[i])
            bind(declaration.outputs.at(i).slot, *node.outputs[i]);
    for (const OptionInfo& option : declaration.options) {
        const std::string name{option.name};
        if (const std::vector<double> value = node.parameter(name); !value.empty())
            test_case.options.emplace_back(name, fmt::format("{}", fmt::join(value, ",")));
        else if (node.texts.contains(name))
            test_case.options.emplace_back(name, node.texts.at(name));
    }
    return test_case.validate() ? std::optional{test_case} : std::nullopt;
}

void agrees_with_onnx(const Declaration& declaration) {
    for (const Mapping& mapping : mappings) {
        if (parse_case(mapping.line).declaration != &declaration)
            continue;
        int ran = 0;
        std::string skipped;
        for (const Node& node : load_nodes(mapping.type)) {
            INFO(node.folder);
            if (const std::optional<Case> test_case = translate(node, mapping))
                ran += with_case(*test_case, "", check_result) ? 1 : 0;
            else
                skipped += "\n" + node.folder;
        }
        INFO(mapping.type << " skipped:" << skipped);
        CHECK(ran >= mapping.minimum);
    }
}

bool has_vectors(const Declaration& declaration) {
    return std::ranges::any_of(mappings,
                               [&](const Mapping& m) { return parse_case(m.line).declaration == &declaration; });
}

const ContractTest onnx_test{"agrees with ONNX's vectors", "[onnx]", agrees_with_onnx, has_vectors};

} // namespace
} // namespace cleat::test
