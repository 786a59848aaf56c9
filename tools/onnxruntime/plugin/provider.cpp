#include "onnxruntime/plugin/provider.hpp"

#include "onnxruntime/import/claim.hpp"
#include "onnxruntime/plugin/reading.hpp"
#include "onnxruntime/runtime/subgraph.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/host.hpp>

#include <unordered_set>

namespace cleat::onnx {

namespace {

/// On the session's threads. The work must not throw, as no exception may cross ONNX Runtime.
void parallel_for(const Ort::KernelContext& context, std::size_t count, std::function<void(std::size_t)> work) {
    if (count == 1)
        return work(0);
    context.ParallelFor([](void* each, std::size_t index) { (*static_cast<decltype(work)*>(each))(index); }, count, 0,
                        &work);
}

/// ONNX Runtime asks about a node's bodies before the node. An If may be claimed whole, and SequenceMap is a function,
/// which is inlined afterwards.
bool leaves_body_alone(Ort::ConstNode parent, std::size_t max_allocation) {
    if (parent.GetOperatorType() != "If")
        return parent.GetOperatorType() == "SequenceMap";
    const Model model = read_nodes({parent});
    return claim(model.graph, model.initializers, max_allocation).declined.empty();
}

/// Whether one configuration is likely to serve every run. Only a model's own inputs are sure to have their declared
/// shapes, and a decoder's caches may be bound in several ways.
bool has_one_shape(Ort::ConstGraph whole, const Graph& graph, const Claims& claims) {
    return whole.GetParentNode() == nullptr && claims.declined.empty() && claims.subgraphs.size() == 1 &&
           std::ranges::all_of(graph.values, [](const auto& value) { return value.second.has_fixed_shape(); }) &&
           std::ranges::count(graph.nodes, "com.microsoft.GroupQueryAttention", &Node::type) == 0;
}

/// ONNX Runtime asks again after it has inlined functions. Nodes that have a provider by then do not count.
std::string summary(const Graph& graph, const Claims& claims, const std::string& device) {
    std::size_t left = 0;
    std::string reasons;
    for (const auto& [node, reason] : claims.declined)
        if (graph.nodes[node].provider.empty()) {
            reasons += text("\ncleat: left to the CPU: {}: {}", label_of(graph.nodes[node]), reason);
            ++left;
        }
    return text("on {}: subgraphs {}, nodes in them {}, nodes left to the CPU {}{}", device, claims.subgraphs.size(),
                graph.nodes.size() - claims.declined.size(), left, reasons);
}

} // namespace

/// The node that ONNX Runtime runs in place of a subgraph.
struct FusedNode : OrtNodeComputeInfo {
    FusedNode(Context on, std::unique_ptr<Subgraph> claimed, std::function<void(const std::string&)> logger)
        : OrtNodeComputeInfo{}, device{std::move(on)}, subgraph{std::move(claimed)}, log{std::move(logger)} {
        ort_version_supported = ORT_API_VERSION;
        CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext* /*context*/, void** state) -> OrtStatus* {
            *state = self;
            return nullptr;
        };
        ReleaseState = [](OrtNodeComputeInfo* /*self*/, void* /*state*/) {};
        Compute = [](OrtNodeComputeInfo* self, void* /*state*/, OrtKernelContext* context) {
            return status_of([&] { static_cast<FusedNode*>(self)->run(Ort::KernelContext{context}); });
        };
    }

    void run(const Ort::KernelContext& context) const {
        check_not_inherited(device); // Before any lock, which a thread of the parent may have held.
        subgraph->run({
            .input = [&](std::size_t index) { return input(context, index); },
            .output =
                [&](std::size_t index, const Dims& shape) {
                    return static_cast<std::byte*>(context.GetOutput(index, shape).GetTensorMutableRawData());
                },
            .parallel_for = [&](std::size_t count, const auto& work) { parallel_for(context, count, work); },
            .log = [&](const std::string& message) { log(message); },
        });
    }

    [[nodiscard]] HostTensor input(const Ort::KernelContext& context, std::size_t index) const {
        const std::size_t given = context.GetInputCount();
        if (index < given)
            return read_tensor(context.GetInput(index)).value();
        const TensorAttribute& copy = dropped.at(index - given);
        return {copy.info, copy.bytes.data()};
    }

    Context device;
    std::unique_ptr<Subgraph> subgraph;
    std::function<void(const std::string&)> log;
    /// The subgraph's last inputs: the initializers that ONNX Runtime has dropped, if a run may still need them.
    std::vector<TensorAttribute> dropped;
};

Provider::Provider(std::shared_ptr<const SharedRuntime> runtime, Options options, DeviceMemory* memory,
                   const PinnedMemory& pinned, const OrtLogger* logger)
    : OrtEp{}, engine_{std::move(runtime), std::move(options), memory, pinned}, logger_{logger} {
    ort_version_supported = ORT_API_VERSION;
    GetName = [](const OrtEp* self) noexcept {
        return provider_name(static_cast<const Provider*>(self)->engine_.memory() != nullptr);
    };
    GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* support) noexcept {
        static_cast<Provider*>(self)->early_start_.reset();
        return status_of([&] { static_cast<Provider*>(self)->claim_nodes(Ort::ConstGraph{graph}, support); });
    };
    Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, std::size_t count,
                 OrtNodeComputeInfo** results, OrtNode** /*context_nodes*/) noexcept {
        return status_of([&] {
            std::vector<std::unique_ptr<FusedNode>> nodes;
            for (std::size_t i = 0; i < count; ++i)
                nodes.push_back(
                    static_cast<Provider*>(self)->compile(Ort::ConstGraph{graphs[i]}, Ort::ConstNode{fused[i]}));
            for (std::size_t i = 0; i < count; ++i)
                results[i] = nodes[i].release();
        });
    };
    ReleaseNodeComputeInfos = [](OrtEp* /*self*/, OrtNodeComputeInfo** nodes, std::size_t count) noexcept {
        for (OrtNodeComputeInfo* node : std::span{nodes, count})
            if (auto* own = static_cast<FusedNode*>(node); own != nullptr && !is_inherited(own->device))
                delete own;
    };
}

void Provider::claim_nodes(Ort::ConstGraph graph, OrtEpGraphSupportInfo* support) const {
    if (const Ort::ConstNode parent = graph.GetParentNode();
        parent != nullptr && leaves_body_alone(parent, engine_.max_allocation()))
        return;

    const std::vector<Ort::ConstNode> nodes = graph.GetNodes();
    const Model model = read_nodes(nodes);
    const Claims claims = claim(model.graph, model.initializers, engine_.max_allocation());
    log(ORT_LOGGING_LEVEL_INFO,
        [&] { return summary(model.graph, claims, engine_.options().device.getInfo<CL_DEVICE_NAME>()); });

    // A later shape may need the initializers packed another way. Without one, ONNX Runtime can free them, and need
    // not go through them all in each run.
    const OrtNodeFusionOptions options{.ort_version_supported = ORT_API_VERSION,
                                       .drop_constant_initializers = has_one_shape(graph, model.graph, claims)};
    for (const std::vector<std::size_t>& subgraph : claims.subgraphs) {
        std::vector<const OrtNode*> members;
        for (const std::size_t index : subgraph)
            members.push_back(nodes[index]);
        Ort::ThrowOnError(
            Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(support, members.data(), members.size(), &options));
    }
}

std::unique_ptr<FusedNode> Provider::compile(Ort::ConstGraph graph, Ort::ConstNode fused) {
    Model model = read_nodes(graph.GetNodes());
    model.graph.inputs = names_of(fused.GetInputs());
    std::vector<std::string> dropped;
    const std::unordered_set<std::string> given{model.graph.inputs.begin(), model.graph.inputs.end()};
    for (const auto& [name, initializer] : model.initializers)
        if (!given.contains(name))
            dropped.push_back(name);
    model.graph.inputs.insert(model.graph.inputs.end(), dropped.begin(), dropped.end());
    model.graph.outputs = names_of(fused.GetOutputs());
    const auto report = [this](const Configuration& configuration) {
        const Operator& sequence = configuration.sequence();
        log(ORT_LOGGING_LEVEL_INFO, [&] {
            return text("configured {}: {} launches, {} bytes of workspace, {} bytes of weights sent", sequence.name(),
                        sequence.stats().run_launches, total_size(sequence.workspace(), MemoryLifetime::Temporary),
                        configuration.weights().uploaded_bytes());
        });
        log(ORT_LOGGING_LEVEL_VERBOSE, [&] { return sequence.describe(); });
        if (const std::string& file = engine_.options().calls; !file.empty())
            append_calls(file, sequence.calls());
    };
    auto node = std::make_unique<FusedNode>(
        context(),
        std::make_unique<Subgraph>(engine_, fused.GetName(), std::move(model.graph), model.initializers, report),
        [this](const std::string& message) { log(ORT_LOGGING_LEVEL_INFO, [&] { return message; }); });
    if (!node->subgraph->is_fully_configured())
        for (const std::string& name : dropped) {
            const HostTensor& tensor = model.initializers.at(name);
            node->dropped.push_back({tensor.info, {tensor.bytes().begin(), tensor.bytes().end()}});
        }
    return node;
}

void Provider::log(OrtLoggingLevel level, const std::function<std::string()>& message) const {
    if (level >= logger_.GetLoggingSeverityLevel())
        Ort::ThrowOnError(logger_.LogMessage(level, __FILE__, __LINE__, "", ("cleat: " + message()).c_str()).release());
}

} // namespace cleat::onnx
