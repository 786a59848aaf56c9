#include "onnx/adapters.hpp"

#include "support/image.hpp"

#include <algorithm>
#include <array>

namespace cleat::test::adapt {
namespace {

Dims dims(const std::vector<double>& numbers) { return {numbers.begin(), numbers.end()}; }

double number(const Node& node, const char* name, std::size_t index, double fallback) {
    return node.numbers.contains(name) ? node.numbers.at(name).at(index) : fallback;
}

/// Makes a line a plane of one row.
void add_row_axis(Node& node) {
    for (std::optional<HostTensor>& input : node.inputs)
        if (input && input->shape.size() == 3)
            input->shape.insert(input->shape.begin() + 2, 1);
    for (std::optional<HostTensor>& output : node.outputs)
        output->shape.insert(output->shape.begin() + 2, 1);
    for (const char* name : {"kernel_shape", "strides", "dilations"})
        if (node.numbers.contains(name))
            node.numbers[name] = {1, node.numbers[name].at(0)};
    if (node.numbers.contains("pads"))
        node.numbers["pads"] = {0, node.numbers["pads"].at(0), 0, node.numbers["pads"].at(1)};
}

double reach(const Node& node, std::size_t axis, double kernel) {
    return (kernel - 1) * number(node, "dilations", axis, 1) + 1;
}

/// Shares an axis's padding between its two ends.
void set_pads(Node& node, std::size_t axis, double total) {
    std::vector<double>& pads = node.numbers["pads"];
    pads.resize(4);
    pads[axis] = node.texts["auto_pad"] == "SAME_UPPER" ? std::floor(total / 2) : std::ceil(total / 2);
    pads[axis + 2] = total - pads[axis];
}

/// What `view` sees of a dense tensor, from `offset` elements in.
HostTensor seen_through(const TensorInfo& view, const HostTensor& parent, std::int64_t offset = 0) {
    const TensorInfo whole{parent.shape, parent.type};
    std::vector<std::byte> image(whole.bytes());
    scatter(parent, whole, image.data());
    return gather(view, image.data() + offset * size_of(parent.type));
}

/// Replaces the inputs by a view of the first, which starts `offset` elements in and has the shape of the output.
bool view(Node& node, Case& test_case, Dims strides, std::int64_t offset) {
    const TensorInfo part = TensorInfo{node.outputs[0]->shape, node.inputs[0]->type}.with_strides(std::move(strides));
    node.inputs = {seen_through(part, *node.inputs[0], offset)};
    test_case.operands.add(Slot::src, part);
    return true;
}

/// Reorders a tensor's axes and leaves its memory as it is.
TensorInfo permute(HostTensor& tensor, const Dims& order) {
    const TensorInfo dense{tensor.shape, tensor.type};
    TensorInfo view = dense;
    for (std::size_t axis = 0; axis < order.size(); ++axis) {
        view.shape[axis] = dense.shape[order[axis]];
        view.strides[axis] = dense.strides[order[axis]];
    }
    tensor = seen_through(view, tensor);
    return view;
}

/// The descriptor of `tensor`, given which inputs hold its scales and its zero points. Without scales, it has 1.
TensorInfo quantized(const Node& node, const HostTensor& tensor, std::size_t scales, std::size_t zero_points,
                     std::int64_t axis) {
    const std::vector<double> scale = node.input_values(scales), zero = node.input_values(zero_points);
    Quantization quantization{{scale.begin(), scale.end()}, {zero.begin(), zero.end()}};
    if (quantization.empty())
        quantization.scales = {1};
    if (quantization.is_per_axis())
        quantization.axis = axis;
    return TensorInfo{tensor.shape, tensor.type}.quantized(quantization);
}

/// For QuantizeLinear and DequantizeLinear, of which `integers` is the output or the input.
bool convert(Node& node, Case& test_case, Slot slot, const HostTensor& integers) {
    const auto axis = static_cast<std::int64_t>(number(node, "axis", 0, 1));
    test_case.operands.add(slot, quantized(node, integers, 1, 2, axis));
    node.inputs.resize(1);
    return true;
}

/// Quantizes the two factors of a matrix product or a convolution. Each gives its own input, its scale's and its zero
/// point's.
void quantize_factors(Node& node, Case& test_case, const std::array<std::array<std::size_t, 3>, 2>& factors) {
    const std::int64_t channel_axis = node.type.find("Conv") == std::string::npos ? -1 : 0;
    auto slot = test_case.declaration->inputs.begin();
    for (const auto& [input, scale, zero_point] : factors)
        test_case.operands.add(slot++->slot, quantized(node, *node.inputs[input], scale, zero_point, channel_axis));
}

} // namespace

bool as_it_is(Node&, Case&) { return true; }

/// ONNX's bytes wrap and truncate, where ours stand for real values.
bool arithmetic(Node& node, Case&) { return size_of(node.inputs[0]->type) > 1; }

bool clip(Node& node, Case&) {
    node.numbers = {{"min", node.parameter("min", 1)}, {"max", node.parameter("max", 2)}};
    node.inputs.resize(1);
    return true;
}

bool constant_of_shape(Node& node, Case&) {
    node.numbers["shape"] = node.parameter("shape", 0);
    node.inputs.clear();
    return true;
}

bool gemm(Node& node, Case&) {
    node.numbers["trans_a"] = node.parameter("transA");
    node.numbers["trans_b"] = node.parameter("transB");
    return true;
}

/// The mean and the deviation are for training.
bool layer_normalization(Node& node, Case&) {
    node.outputs.resize(1);
    return true;
}

bool pad(Node& node, Case&) {
    node.numbers = {{"pads", node.parameter("pads", 1)},
                    {"constant_value", node.parameter("value", 2)},
                    {"axes", node.input_values(3)}};
    node.inputs.resize(1);
    return true;
}

/// Before opset 7 the slopes went along the channels.
bool prelu(Node& node, Case&) {
    if (node.opset < 7)
        node.inputs[1]->shape.resize(node.inputs[0]->shape.size() - 1, 1);
    return true;
}

bool reduce(Node& node, Case&) {
    const std::vector<double> axes = node.parameter(node.type.starts_with("Arg") ? "axis" : "axes", 1);
    node.numbers["axes"] = axes;
    node.inputs.resize(1);
    return !axes.empty() || number(node, "noop_with_empty_axes", 0, 0) == 0;
}

bool resize(Node& node, Case&) {
    node.numbers["scales"] = node.input_values(2);
    node.numbers["sizes"] = node.input_values(3);
    node.inputs.resize(1);
    const auto says = [&](const char* name, const char* text) {
        return node.texts.contains(name) && node.texts.at(name).starts_with(text);
    };
    return !says("mode", "cubic") && !says("coordinate_transformation_mode", "tf_");
}

/// Before opset 13 it took all the axes from `axis` on as one.
bool softmax(Node& node, Case&) {
    if (node.opset >= 13)
        return true;
    Dims& shape = node.inputs[0]->shape;
    const auto axis = static_cast<std::int64_t>(node.numbers.contains("axis") ? node.numbers["axis"][0] : 1);
    const Dims outer{shape.begin(), (axis < 0 ? shape.end() : shape.begin()) + axis};
    const std::int64_t rows = TensorInfo{outer, DataType::f32}.elements();
    node.outputs[0]->shape = shape = {rows, std::ssize(node.outputs[0]->values) / rows};
    node.numbers.erase("axis");
    return true;
}

bool upsample(Node& node, Case&) {
    node.numbers["scales"] = node.parameter("scales", 1);
    node.inputs.resize(1);
    return true;
}

bool windowed(Node& node, Case&) {
    if (node.inputs[0]->shape.size() == 3)
        add_row_axis(node);
    if (node.texts["auto_pad"].starts_with("SAME"))
        for (const std::size_t axis : {0, 1}) {
            const auto size = static_cast<double>(node.inputs[0]->shape[2 + axis]);
            const double stride = number(node, "strides", axis, 1), travel = (std::ceil(size / stride) - 1) * stride;
            set_pads(node, axis,
                     std::max(travel + reach(node, axis, number(node, "kernel_shape", axis, 1)) - size, 0.0));
        }
    // Our indices are always row-major.
    if (node.parameter("storage_order") == std::vector{1.0})
        node.outputs.resize(1);
    return node.inputs[0]->shape.size() == 4;
}

/// An output's size, stated or implied by `auto_pad`, becomes pads if it is short and output padding if it is long.
bool conv_transpose(Node& node, Case&) {
    if (node.inputs[0]->shape.size() == 3)
        add_row_axis(node);
    if (node.texts["auto_pad"].starts_with("SAME") || node.numbers.contains("output_shape"))
        for (const std::size_t axis : {0, 1}) {
            const auto side = [&](std::size_t input) {
                return static_cast<double>(node.inputs[input]->shape[2 + axis]);
            };
            const double stride = number(node, "strides", axis, 1);
            std::vector<double>& extra = node.numbers["output_padding"];
            extra.resize(2);
            const double full = (side(0) - 1) * stride + reach(node, axis, side(1)) + extra[axis];
            const double excess = full - number(node, "output_shape", axis, side(0) * stride);
            set_pads(node, axis, std::max(excess, 0.0));
            extra[axis] += std::max(-excess, 0.0);
        }
    return node.inputs[0]->shape.size() == 4;
}

bool expand(Node& node, Case& test_case) {
    Dims shape = node.inputs[0]->shape;
    shape.insert(shape.begin(), node.outputs[0]->shape.size() - shape.size(), 1);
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

/// The batchwise layout has the streams outermost in every tensor that has any.
bool lstm(Node& node, Case& test_case) {
    if (number(node, "layout", 0, 0) == 1) {
        const auto reorder = [&](auto& tensors, const std::vector<SlotInfo>& slots, std::size_t i, const Dims& order) {
            if (i < tensors.size() && tensors[i])
                test_case.operands.add(slots[i].slot, permute(*tensors[i], order));
        };
        for (const std::size_t input : {0, 5, 6})
            reorder(node.inputs, test_case.declaration->inputs, input, {1, 0, 2});
        reorder(node.outputs, test_case.declaration->outputs, 0, {1, 2, 0, 3});
        for (const std::size_t output : {1, 2})
            reorder(node.outputs, test_case.declaration->outputs, output, {1, 0, 2});
    }
    // Our dst is not optional.
    if (!node.outputs[0]) {
        const Dims &src = node.inputs[0]->shape, &recurrence = node.inputs[2]->shape;
        test_case.operands.add(Slot::dst, {{src[0], recurrence[0], src[1], recurrence[2]}, node.inputs[0]->type});
    }
    return true;
}

bool quantize(Node& node, Case& test_case) { return convert(node, test_case, Slot::dst, *node.outputs[0]); }
bool dequantize(Node& node, Case& test_case) { return convert(node, test_case, Slot::src, *node.inputs[0]); }

bool integer_product(Node& node, Case& test_case) {
    quantize_factors(node, test_case, {{{0, Node::no_input, 2}, {1, Node::no_input, 3}}});
    node.inputs.resize(2);
    return true;
}

bool qlinear_product(Node& node, Case& test_case) {
    quantize_factors(node, test_case, {{{0, 1, 2}, {3, 4, 5}}});
    test_case.operands.add(Slot::dst, quantized(node, *node.outputs[0], 6, 7, 0));
    node.inputs.resize(9);
    node.inputs = {node.inputs[0], node.inputs[3], node.inputs[8]};
    return true;
}

} // namespace cleat::test::adapt
