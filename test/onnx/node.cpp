#include "onnx/node.hpp"

#include "support/image.hpp"

#include <onnx/onnx_pb.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace cleat::test {
namespace {

namespace fs = std::filesystem;

template <class Message>
Message read(const fs::path& file) {
    Message message;
    std::ifstream stream{file, std::ios::binary};
    if (!stream || !message.ParseFromIstream(&stream))
        throw std::runtime_error{"cannot read " + file.string()};
    return message;
}

const std::map<int, DataType> data_types{
    {onnx::TensorProto::FLOAT, DataType::f32}, {onnx::TensorProto::FLOAT16, DataType::f16},
    {onnx::TensorProto::UINT8, DataType::u8},  {onnx::TensorProto::INT8, DataType::s8},
    {onnx::TensorProto::INT16, DataType::s16}, {onnx::TensorProto::INT32, DataType::s32},
    {onnx::TensorProto::INT64, DataType::s64}, {onnx::TensorProto::BOOL, DataType::u8},
};

HostTensor to_host(const onnx::TensorProto& proto) {
    const TensorInfo info{{proto.dims().begin(), proto.dims().end()}, data_types.at(proto.data_type())};
    if (proto.raw_data().size() == info.bytes())
        return gather(info, reinterpret_cast<const std::byte*>(proto.raw_data().data()));
    HostTensor tensor{info.type, info.shape, {proto.float_data().begin(), proto.float_data().end()}};
    tensor.values.insert(tensor.values.end(), proto.int32_data().begin(), proto.int32_data().end());
    tensor.values.insert(tensor.values.end(), proto.int64_data().begin(), proto.int64_data().end());
    return tensor;
}

void add_attribute(Node& node, const onnx::AttributeProto& attribute) {
    const std::string& name = attribute.name();
    switch (attribute.type()) {
    case onnx::AttributeProto::FLOAT: node.numbers[name] = {attribute.f()}; break;
    case onnx::AttributeProto::INT: node.numbers[name] = {static_cast<double>(attribute.i())}; break;
    case onnx::AttributeProto::INTS: node.numbers[name] = {attribute.ints().begin(), attribute.ints().end()}; break;
    case onnx::AttributeProto::TENSOR: node.numbers[name] = to_host(attribute.t()).values; break;
    case onnx::AttributeProto::STRING: node.texts[name] = attribute.s(); break;
    default: throw std::runtime_error{node.folder + ": attribute " + name + " has a type that is not read yet"};
    }
}

bool has_our_types(const onnx::GraphProto& graph) {
    const auto ours = [](const auto& value) { return data_types.contains(value.type().tensor_type().elem_type()); };
    return std::ranges::all_of(graph.input(), ours) && std::ranges::all_of(graph.output(), ours);
}

Node load_node(const fs::path& folder, const onnx::ModelProto& model) {
    const auto data = [&](const std::string& stem, std::size_t number) {
        return to_host(read<onnx::TensorProto>(folder / "test_data_set_0" / (stem + std::to_string(number) + ".pb")));
    };
    const onnx::GraphProto& graph = model.graph();
    std::map<std::string, HostTensor> tensors;
    for (const onnx::TensorProto& initializer : graph.initializer())
        tensors[initializer.name()] = to_host(initializer);
    std::size_t files_read = 0;
    for (const onnx::ValueInfoProto& input : graph.input())
        if (!tensors.contains(input.name()))
            tensors[input.name()] = data("input_", files_read++);

    Node node;
    node.folder = folder.string();
    node.type = graph.node(0).op_type();
    node.opset = model.opset_import(0).version();
    for (const onnx::AttributeProto& attribute : graph.node(0).attribute())
        add_attribute(node, attribute);
    for (const std::string& name : graph.node(0).input())
        node.inputs.push_back(name.empty() ? std::nullopt : std::optional{tensors.at(name)});
    for (int output = 0; output < graph.output_size(); ++output)
        tensors[graph.output(output).name()] = data("output_", output);
    for (const std::string& name : graph.node(0).output())
        node.outputs.push_back(name.empty() ? std::nullopt : std::optional{tensors.at(name)});
    return node;
}

std::map<fs::path, onnx::ModelProto> read_models() {
    const char* const setting = std::getenv("CLEAT_ONNX_DATA");
    const fs::path root = setting ? setting : "/usr/share/libonnx-testdata/data";
    if (!fs::is_directory(root / "node"))
        throw std::runtime_error{root.string() + " has no vectors: install libonnx-testdata, or set CLEAT_ONNX_DATA"};
    std::map<fs::path, onnx::ModelProto> models;
    for (const char* collection : {"node", "pytorch-converted", "pytorch-operator"})
        for (const fs::directory_entry& entry : fs::directory_iterator{root / collection})
            if (const fs::path file = entry.path() / "model.onnx"; fs::exists(file))
                models[entry.path()] = read<onnx::ModelProto>(file);
    return models;
}

} // namespace

std::vector<double> Node::input_values(std::size_t input) const {
    return input < inputs.size() && inputs[input] ? inputs[input]->values : std::vector<double>{};
}

std::vector<double> Node::parameter(const std::string& name, std::size_t input) const {
    return numbers.contains(name) ? numbers.at(name) : input_values(input);
}

std::vector<Node> load_nodes(std::string_view type) {
    static const auto models = read_models();
    std::vector<Node> nodes;
    for (const auto& [folder, model] : models)
        if (model.graph().node_size() == 1 && model.graph().node(0).op_type() == type && has_our_types(model.graph()))
            nodes.push_back(load_node(folder, model));
    return nodes;
}

} // namespace cleat::test
