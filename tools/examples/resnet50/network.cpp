#include "examples/resnet50/network.hpp"

#include "common/elements.hpp"

#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/sequence.hpp>

#include <algorithm>
#include <span>
#include <utility>

namespace resnet50 {
namespace {

using cleat::Slot;
using cleat::TensorInfo;
using Wiring = cleat::Sequence::Wiring;

constexpr cleat::Activation relu{cleat::UnaryKind::relu};

struct Constant {
    Slot slot;
    std::span<const float> values;
};

/// Lays the network out as a `Sequence`, from descriptors alone. Each step returns the name of the tensor it makes.
class Graph {
public:
    Graph(const cleat::Context& context, const Weights& weights, const NetworkOptions& options)
        : type_{options.type}, sequence_{context, "resnet50"} {
        const cleat::Dims pictures{options.batch, 3, options.size, options.size};
        sequence_.input("pictures", TensorInfo::channels_last(pictures, type_), Slot::src);

        std::string x = convolve(weights.stem, "pictures", relu);
        x = pool("stem.pooled", x, {.kernel_shape = {3, 3}, .strides = {2, 2}, .pads = {1, 1, 1, 1}});
        for (const Bottleneck& block : weights.blocks)
            x = bottleneck(block, x);
        x = pool("features", x, {.kind = cleat::PoolKind::avg});
        sequence_.output(classify(weights.classifier, x), Slot::dst);
    }

    [[nodiscard]] cleat::Operator build() const { return sequence_.build(); }
    [[nodiscard]] const std::vector<Constant>& constants() const { return constants_; }

private:
    std::string bottleneck(const Bottleneck& block, const std::string& x) {
        const std::string narrow = convolve(block.spatial, convolve(block.reduce, x, relu), relu);
        return convolve(block.expand, narrow, relu, block.shortcut ? convolve(*block.shortcut, x, {}) : x);
    }

    std::string convolve(const Layer& layer, const std::string& src, const cleat::Activation& activation,
                         const std::string& residual = {}) {
        Wiring inputs = with_constants({{Slot::src, src}}, layer, Slot::weights, Slot::bias);
        if (!residual.empty())
            inputs.emplace_back(Slot::residual, residual);
        const cleat::Dims pads(4, layer.shape[2] / 2);
        return append<cleat::Conv2d>(layer.name, inputs,
                                     {.strides = {layer.stride, layer.stride}, .pads = pads, .activation = activation});
    }

    std::string pool(const std::string& name, const std::string& src, const cleat::Pool2dOptions& options) {
        return append<cleat::Pool2d>(name, {{Slot::src, src}}, options);
    }

    std::string classify(const Layer& layer, const std::string& features) {
        const cleat::Dims shape = sequence_.info(features).shape;
        sequence_.alias("rows", features, {{shape[0], shape[1]}, type_});
        return append<cleat::Gemm>("logits", with_constants({{Slot::a, "rows"}}, layer, Slot::b, Slot::c),
                                   {.trans_b = true});
    }

    Wiring with_constants(Wiring inputs, const Layer& layer, Slot weights, Slot bias) {
        inputs.emplace_back(weights, constant(layer.name + ".weight", layer.shape, layer.weights));
        inputs.emplace_back(bias, constant(layer.name + ".bias", {layer.shape[0]}, layer.bias));
        return inputs;
    }

    std::string constant(const std::string& name, const cleat::Dims& shape, std::span<const float> values) {
        constants_.push_back({sequence_.input(name, TensorInfo{shape, type_}.as_constant()), values});
        return name;
    }

    /// The output is laid out like the input, so every activation stays channels-last.
    template <class Op>
    std::string append(const std::string& output, Wiring wiring, const typename Op::Options& options) {
        wiring.emplace_back(Slot::dst, output);
        sequence_.append<Op>(wiring, options);
        return output;
    }

    cleat::DataType type_;
    cleat::Sequence sequence_;
    std::vector<Constant> constants_;
};

/// One buffer for all the workspace slots of a lifetime, which it adds to the pack.
cl::Buffer allocate_arena(const cleat::tools::Runtime& runtime, const cleat::MemoryRequirements& workspace,
                          cleat::MemoryLifetime lifetime, cleat::TensorPack& pack) {
    cl::Buffer arena = runtime.allocate(cleat::total_size(workspace, lifetime));
    std::size_t offset = 0;
    for (const cleat::MemoryInfo& need : workspace) {
        if (need.lifetime != lifetime)
            continue;
        offset = (offset + need.alignment - 1) / need.alignment * need.alignment;
        pack.add(need.slot, {arena(), offset});
        offset += need.size;
    }
    return arena;
}

} // namespace

cleat::Operator configure_network(const cleat::Context& context, const Weights& weights,
                                  const NetworkOptions& options) {
    return Graph{context, weights, options}.build();
}

Network build_network(const cleat::tools::Runtime& runtime, const Weights& weights, const NetworkOptions& options) {
    const Graph graph{runtime.context, weights, options};
    const cleat::Operator op = graph.build();

    cleat::TensorPack for_prepare;
    cleat::TensorPack for_runs;
    std::vector<cl::Buffer> kept;
    std::vector<cl::Buffer> freed_on_return;
    std::size_t freed_bytes = 0;
    const std::vector<Slot>& unused = op.unused_after_prepare();
    for (const auto& [slot, values] : graph.constants()) {
        const cl::Buffer buffer = runtime.upload(cleat::tools::from_floats(values, options.type));
        for_prepare.add(slot, {buffer()});
        if (std::ranges::find(unused, slot) != unused.end()) {
            freed_on_return.push_back(buffer);
            freed_bytes += op.inputs().at(slot).bytes();
        } else {
            kept.push_back(buffer);
            for_runs.add(slot, {buffer()});
        }
    }
    kept.push_back(allocate_arena(runtime, op.workspace(), cleat::MemoryLifetime::Persistent, for_prepare));
    freed_on_return.push_back(allocate_arena(runtime, op.workspace(), cleat::MemoryLifetime::Prepare, for_prepare));

    const cl::CommandQueue queue = runtime.make_queue();
    cleat::Prepared prepared = op.prepare(queue(), for_prepare, {.allocate = false});
    queue.finish();
    return {op, std::move(prepared), std::move(for_runs), std::move(kept), freed_bytes};
}

} // namespace resnet50
