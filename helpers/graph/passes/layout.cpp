#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/nn/softmax.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/resize.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <unordered_set>

namespace cleat::detail {

namespace {

/// Returns the storage that then holds the tensor.
std::size_t lay_out(Graph& graph, const View& tensor, const TensorInfo& layout) {
    if (same_addresses(tensor.info, layout) || !graph.is_private(tensor.storage))
        return tensor.storage;
    const View moved = graph.add_tensor(graph.recipe().storages[tensor.storage].label, layout);
    return graph.redirect(tensor, moved, true) ? moved.storage : tensor.storage;
}

TensorInfo channels_last_like(const View& images) {
    return TensorInfo::channels_last(images.info.shape, images.info.type);
}

bool follows_its_input(const Graph& graph, Graph::Index index) {
    return graph[index].is<Concatenate, LayerNorm, Pad, Pool2d, Resize, RmsNorm, Softmax>() ||
           (graph.expression(index) && !moved_operand(graph, index));
}

} // namespace

void choose_layouts(Graph& graph) {
    std::unordered_set<std::size_t> from_convolutions;
    for (const Graph::Index index : graph.order()) {
        if (!graph.producer(graph[index].dst()) || graph[index].is_constant)
            continue;
        const View dst = graph[index].dst();
        if (graph[index].is<Conv2d, Deconv2d>()) {
            from_convolutions.insert(lay_out(graph, dst, channels_last_like(dst)));
            // A copy may as well transpose, which the convolution would do after it.
            const View src = graph[index].inputs[Slot::src];
            if (const auto copy = graph.producer(src);
                copy && graph[*copy].is<Copy>() && !graph[*copy].is_constant && same_elements(src, graph[*copy].dst()))
                lay_out(graph, src, channels_last_like(src));
        } else if (follows_its_input(graph, index)) {
            std::optional<TensorInfo> layout; // That of its first such input, but for a small one that it broadcasts.
            Step::for_each_view(graph[index], [&](const View& view, bool writes) {
                if (!layout && !writes && from_convolutions.contains(view.storage) &&
                    view.info.rank() == dst.info.rank() && !may_overlap_itself(view.info) &&
                    view.info.elements() * 16 >= dst.info.elements())
                    layout = dense(dst.info.shape, dst.info.type, memory_order(view.info));
            });
            if (layout)
                from_convolutions.insert(lay_out(graph, dst, *layout));
        }
    }
}

} // namespace cleat::detail
