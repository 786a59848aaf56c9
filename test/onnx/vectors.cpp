// ONNX's own test vectors, as known answers. They check the references as well as the device.
#include "contract/contract.hpp"
#include "onnx/node.hpp"
#include "support/image.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cleat::test {
namespace {

/// Rewrites a node until its inputs, outputs and attributes are ours in all but name. False if they cannot be.
using Adapter = bool (*)(Node&, Case&);

Dims dims(const std::vector<double>& numbers) { return {numbers.begin(), numbers.end()}; }

bool as_it_is(Node&, Case&) { return true; }

bool gemm(Node& node, Case&) {
    node.numbers["trans_a"] = node.parameter("transA");
    node.numbers["trans_b"] = node.parameter("transB");
    return true;
}

/// Makes a line a plane of one row.
void add_row_axis(Node& node) {
    for (std::optional<HostTensor>& input : node.inputs)
        if (input && input->shape.size() == 3)
            input->shape.insert(input->shape.begin() + 2, 1);
    for (HostTensor& output : node.outputs)
        output.shape.insert(output.shape.begin() + 2, 1);
    for (const char* name : {"kernel_shape", "strides", "dilations"})
        if (node.numbers.contains(name))
            node.numbers[name] = {1, node.numbers[name].at(0)};
    if (node.numbers.contains("pads"))
        node.numbers["pads"] = {0, node.numbers["pads"].at(0), 0, node.numbers["pads"].at(1)};
}

std::vector<double> same_pads(const Node& node, bool extra_goes_last) {
    std::vector<double> pads(4);
    for (const std::size_t axis : {0, 1}) {
        const auto of = [&](const char* name) { return node.numbers.contains(name) ? node.numbers.at(name)[axis] : 1; };
        const auto size = static_cast<double>(node.inputs[0]->shape[2 + axis]);
        const double reach = (of("kernel_shape") - 1) * of("dilations") + 1;
        const double total = std::max((std::ceil(size / of("strides")) - 1) * of("strides") + reach - size, 0.0);
        pads[axis] = extra_goes_last ? std::floor(total / 2) : std::ceil(total / 2);
        pads[axis + 2] = total - pads[axis];
    }
    return pads;
}

bool windowed(Node& node, Case&) {
    if (node.inputs[0]->shape.size() == 3)
        add_row_axis(node);
    if (const std::string& mode = node.texts["auto_pad"]; mode.starts_with("SAME"))
        node.numbers["pads"] = same_pads(node, mode == "SAME_UPPER");
    // Our indices are always row-major.
    if (node.parameter("storage_order") == std::vector{1.0})
        node.outputs.resize(1);
    return node.inputs[0]->shape.size() == 4;
}

/// Before opset 13 it took all the axes from `axis` on as one.
bool softmax(Node& node, Case&) {
    if (node.opset >= 13)
        return true;
    Dims& shape = node.inputs[0]->shape;
    const auto axis = static_cast<std::int64_t>(node.numbers.contains("axis") ? node.numbers["axis"][0] : 1);
    const Dims outer{shape.begin(), (axis < 0 ? shape.end() : shape.begin()) + axis};
    const std::int64_t rows = TensorInfo{outer, DataType::f32}.elements();
    node.outputs[0].shape = shape = {rows, std::ssize(node.outputs[0].values) / rows};
    node.numbers.erase("axis");
    return true;
}

bool clip(Node& node, Case&) {
    node.numbers = {{"min", node.parameter("min", 1)}, {"max", node.parameter("max", 2)}};
    node.inputs.resize(1);
    return true;
}

/// Before opset 7 the slopes went along the channels.
bool prelu(Node& node, Case&) {
    if (node.opset < 7)
        node.inputs[1]->shape.resize(node.inputs[0]->shape.size() - 1, 1);
    return true;
}

bool constant_of_shape(Node& node, Case&) {
    node.numbers["shape"] = node.parameter("shape", 0);
    node.inputs.clear();
    return true;
}

/// Replaces the inputs by a view of the first, which starts `offset` elements in and has the shape of the output.
bool view(Node& node, Case& test_case, Dims strides, std::int64_t offset) {
    const HostTensor parent = *node.inputs[0];
    const TensorInfo whole{parent.shape, parent.type};
    std::vector<std::byte> image(whole.bytes());
    scatter(parent, whole, image.data());
    const TensorInfo part = TensorInfo{node.outputs[0].shape, parent.type}.with_strides(std::move(strides));
    node.inputs = {gather(part, image.data() + offset * size_of(parent.type))};
    test_case.operands.add(Slot::src, part);
    return true;
}

bool expand(Node& node, Case& test_case) {
    Dims shape = node.inputs[0]->shape;
    shape.insert(shape.begin(), node.outputs[0].shape.size() - shape.size(), 1);
    Dims strides = TensorInfo{shape, DataType::f32}.strides;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        strides[axis] = shape[axis] == 1 ? 0 : strides[axis];
    return view(node, test_case, strides, 0);
}

bool slice(Node& node, Case& test_case) {
    const Dims shape = node.inputs[0]->shape, starts = dims(node.parameter("starts", 1));
    const Dims axes = dims(node.parameter("axes", 3)), steps = dims(node.parameter("steps", 4));
    Dims strides = TensorInfo{shape, DataType::f32}.strides;
    std::int64_t offset = 0;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const std::size_t axis = axes.empty() ? i : (axes[i] + std::ssize(shape)) % shape.size();
        offset += strides[axis] * std::min(starts[i] < 0 ? starts[i] + shape[axis] : starts[i], shape[axis]);
        strides[axis] *= steps.empty() ? 1 : steps[i];
    }
    return std::ranges::min(strides) >= 0 && view(node, test_case, strides, offset);
}

struct Mapping {
    const char* type;
    const char* line;
    /// How many vectors of ONNX 1.12 are within our limits. The others are skipped, and this keeps that honest.
    int minimum;
    Adapter adapt = as_it_is;
};

const Mapping mappings[]{
    {"Gemm", "gemm", 12, gemm},
    {"MatMul", "gemm", 3},
    {"Conv", "conv2d", 26, windowed},
    {"MaxPool", "pool2d kind=max", 19, windowed},
    {"AveragePool", "pool2d kind=avg", 14, windowed},
    {"GlobalMaxPool", "pool2d kind=max", 2},
    {"GlobalAveragePool", "pool2d kind=avg", 2},
    {"Softmax", "softmax", 10, softmax},
    {"LogSoftmax", "softmax log=1", 10, softmax},
    {"Transpose", "permute", 8},
    {"Cast", "copy", 4},
    {"Identity", "copy", 1},
    {"Expand", "copy", 2, expand},
    {"Slice", "copy", 7, slice},
    {"ConstantOfShape", "fill", 3, constant_of_shape},
    {"Add", "binary kind=add", 2},
    {"Sub", "binary kind=sub", 3},
    {"Mul", "binary kind=mul", 3},
    {"Div", "binary kind=div", 3},
    {"Min", "binary kind=min", 4},
    {"Max", "binary kind=max", 4},
    {"Pow", "binary kind=pow", 5},
    {"PRelu", "binary kind=prelu", 8, prelu},
    {"Relu", "unary kind=relu", 2},
    {"Clip", "unary kind=clip", 9, clip},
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
    if (!mapping.adapt(node, test_case) || node.inputs.size() > declaration.inputs.size())
        return std::nullopt;

    const auto bind = [&](Slot slot, const HostTensor& tensor) {
        if (!test_case.operands.find(slot))
            test_case.operands.add(slot, {tensor.shape, tensor.type});
        test_case.values[slot] = tensor.values;
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
        if (node.inputs[i])
            bind(declaration.inputs[i].slot, *node.inputs[i]);
    for (std::size_t i = 0; i < node.outputs.size(); ++i)
        bind(declaration.outputs.at(i).slot, node.outputs[i]);
    for (const OptionInfo& option : declaration.options)
        if (const std::vector<double> value = node.parameter(std::string{option.name}); !value.empty())
            test_case.options.emplace_back(option.name, fmt::format("{}", fmt::join(value, ",")));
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

const Promise promise{"agrees with ONNX's vectors", "[onnx]", agrees_with_onnx, has_vectors};

} // namespace
} // namespace cleat::test
