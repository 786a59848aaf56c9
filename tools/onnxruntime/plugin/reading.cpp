#include "onnxruntime/plugin/reading.hpp"

#include <algorithm>
#include <functional>

namespace cleat::onnx {
namespace {

std::optional<DataType> type_of(ONNXTensorElementDataType type) {
    switch (type) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return DataType::f32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16: return DataType::f16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16: return DataType::bf16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8: return DataType::u8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8: return DataType::s8;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16: return DataType::s16;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32: return DataType::s32;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64: return DataType::s64;
    default: return std::nullopt;
    }
}

Declared read_declared(Ort::ConstValueInfo value) {
    const OrtTypeInfo* known = nullptr;
    if (!Ort::Status{Ort::GetApi().GetValueInfoTypeInfo(value, &known)}.IsOK() || known == nullptr)
        return {};
    const Ort::ConstTypeInfo type{known};
    if (type.GetONNXType() != ONNX_TYPE_TENSOR)
        return {};
    const Ort::ConstTensorTypeAndShapeInfo tensor = type.GetTensorTypeAndShapeInfo();
    return {type_of(tensor.GetElementType()), tensor.HasShape() ? std::optional{tensor.GetShape()} : std::nullopt,
            tensor.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL};
}

template <class T>
Attribute one(Ort::ConstOpAttr attribute) {
    T value{};
    return attribute.GetValue(value).IsOK() ? Attribute{value} : Attribute{};
}

template <class T>
Attribute many(Ort::ConstOpAttr attribute) {
    std::vector<T> values;
    return attribute.GetValueArray(values).IsOK() ? Attribute{values} : Attribute{};
}

Attribute tensor(Ort::ConstOpAttr attribute) {
    Ort::Value value{nullptr};
    const auto read =
        attribute.GetTensorAttributeAsOrtValue(value).IsOK() ? read_tensor(value.GetConst()) : std::nullopt;
    return read ? TensorAttribute{read->info, {read->data, read->data + read->info.bytes()}} : Attribute{};
}

/// One that cannot be read is left empty, which no rule accepts.
Attribute read_attribute(Ort::ConstOpAttr attribute) {
    OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
    if (!Ort::Status{Ort::GetApi().OpAttr_GetType(attribute, &type)}.IsOK())
        return {};
    switch (type) {
    case ORT_OP_ATTR_INT: return one<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOAT: return one<float>(attribute);
    case ORT_OP_ATTR_STRING: return one<std::string>(attribute);
    case ORT_OP_ATTR_INTS: return many<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOATS: return many<float>(attribute);
    case ORT_OP_ATTR_STRINGS: return many<std::string>(attribute);
    case ORT_OP_ATTR_TENSOR: return tensor(attribute);
    default: return {};
    }
}

Node read_node(Ort::ConstNode from) {
    const std::string domain = from.GetDomain();
    Node node{
        .name = from.GetName(),
        .type = (domain.empty() || domain == "ai.onnx" ? "" : domain + ".") + from.GetOperatorType(),
        .version = from.GetSinceVersion(),
        .inputs = names_of(from.GetInputs()),
        .outputs = names_of(from.GetOutputs()),
        .implicit_inputs = names_of(from.GetImplicitInputs()),
        .provider = from.GetEpName(),
    };
    if (node.name.empty() && !node.outputs.empty())
        node.name = node.outputs.front();
    for (const Ort::ConstOpAttr& attribute : from.GetAttributes())
        node.attributes.emplace(attribute.GetName(), read_attribute(attribute));
    return node;
}

void read_value(Ort::ConstValueInfo value, Model& model) {
    const std::string name = value.GetName();
    if (model.graph.values.contains(name))
        return;
    model.graph.values.emplace(name, read_declared(value));
    if (!value.IsConstantInitializer())
        return;
    Ort::ConstValue initializer{nullptr};
    Ort::ThrowOnError(value.GetInitializer(initializer).release());
    if (const std::optional<HostTensor> tensor = read_tensor(initializer))
        model.initializers.emplace(name, HostTensor{tensor->info.as_constant(), tensor->data});
}

void rename_values(std::vector<Node>& nodes, const std::function<std::string(const std::string&)>& renamed) {
    for (Node& node : nodes) {
        for (std::vector<std::string>* names : {&node.inputs, &node.outputs, &node.implicit_inputs})
            std::ranges::transform(*names, names->begin(), renamed);
        for (std::vector<Node>& branch : node.branches)
            rename_values(branch, renamed);
    }
}

/// As Node::branches has it. Its own initializers become nodes. Nothing if it reads any that is large.
std::optional<std::vector<Node>> read_branch(Ort::ConstGraph graph, const Node& parent, const std::string& prefix,
                                             Model& outer) {
    constexpr std::size_t most_bytes = 4096;
    Model model = read_nodes(graph.GetNodes());
    for (const Ort::ConstValueInfo& output : graph.GetOutputs())
        read_value(output, model);
    const auto is_outer = [&](const std::string& name) {
        return name.empty() || name == random_state || std::ranges::count(parent.implicit_inputs, name) > 0;
    };
    const auto renamed = [&](const std::string& name) { return is_outer(name) ? name : prefix + name; };

    std::vector<Node> nodes;
    for (const auto& [name, tensor] : model.initializers)
        if (tensor.info.bytes() > most_bytes)
            return std::nullopt;
        else if (!is_outer(name))
            nodes.push_back(
                {.name = name,
                 .type = "Constant",
                 .outputs = {name},
                 .attributes = {
                     {"value", TensorAttribute{tensor.info, {tensor.bytes().begin(), tensor.bytes().end()}}}}});
    nodes.insert(nodes.end(), model.graph.nodes.begin(), model.graph.nodes.end());
    rename_values(nodes, renamed);
    const std::vector<std::string> results = names_of(graph.GetOutputs());
    for (std::size_t i = 0; i < results.size(); ++i)
        nodes.push_back({.name = parent.name,
                         .type = "Identity",
                         .inputs = {renamed(results[i])},
                         .outputs = {parent.outputs.at(i)}});
    for (const auto& [name, declared] : model.graph.values)
        outer.graph.values.emplace(renamed(name), declared);
    return nodes;
}

void read_branches(Ort::ConstNode from, Node& node, Model& model) {
    std::map<std::string, std::vector<Node>> branches;
    for (const auto& [name, graph] : from.GetSubgraphs())
        if (auto nodes = read_branch(graph, node, node.outputs.at(0) + '#' + name + '#', model))
            branches.emplace(name, *std::move(nodes));
    if (branches.size() == 2)
        node.branches = {branches.at("then_branch"), branches.at("else_branch")};
}

bool draws(const Node& node) {
    return node.type.starts_with("Random") ||
           std::ranges::any_of(node.branches, [](const auto& nodes) { return std::ranges::any_of(nodes, draws); });
}

} // namespace

Model read_nodes(const std::vector<Ort::ConstNode>& nodes) {
    Model model;
    for (const Ort::ConstNode& from : nodes) {
        for (const std::vector<Ort::ConstValueInfo>& values :
             {from.GetInputs(), from.GetOutputs(), from.GetImplicitInputs()})
            for (const Ort::ConstValueInfo& value : values)
                if (value != nullptr)
                    read_value(value, model);
        Node& node = model.graph.nodes.emplace_back(read_node(from));
        if (node.type == "If")
            read_branches(from, node, model);
        if (draws(node)) {
            node.implicit_inputs.push_back(random_state);
            model.graph.values[random_state] = {DataType::s64, Dims{2}};
        }
    }
    return model;
}

std::vector<std::string> names_of(const std::vector<Ort::ConstValueInfo>& values) {
    std::vector<std::string> names;
    for (const Ort::ConstValueInfo& value : values)
        names.push_back(value != nullptr ? value.GetName() : "");
    return names;
}

std::optional<HostTensor> read_tensor(Ort::ConstValue value) {
    if (!value.IsTensor())
        return std::nullopt;
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    const std::optional<DataType> type = type_of(info.GetElementType());
    if (!type)
        return std::nullopt;
    return HostTensor{{info.GetShape(), *type}, static_cast<const std::byte*>(value.GetTensorRawData())};
}

} // namespace cleat::onnx
