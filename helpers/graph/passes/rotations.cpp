// A decoder turns its queries and its keys, and appends the keys and the values to two caches. One launch does it all.
#include <cleat/llm/cache_append.hpp>
#include <cleat/llm/rotary_embedding.hpp>
#include <cleat/nn/attention.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

namespace cleat::detail {

namespace {

/// The step of that operator which writes just this view, if `reader` is the first that needs it.
template <class Op>
std::optional<Graph::Index> writer_before(const Graph& graph, Graph::Index reader, const View& view) {
    const std::optional<Graph::Index> writer = graph.producer(view);
    const auto is_earlier = [&](Graph::Index other) { return graph.is_before(other, reader); };
    return writer && graph[*writer].is<Op>() && !graph[*writer].is_constant &&
                   same_elements(graph[*writer].dst(), view) &&
                   std::ranges::none_of(graph.readers(view.storage), is_earlier)
               ? writer
               : std::nullopt;
}

bool go_together(const Step& queries, const Step& keys, const Step& key_append, const Step& value_append) {
    const View& positions = queries.inputs[Slot::positions];
    const auto appends_tokens = [&](const Step& append) {
        const std::int64_t axis = append.as<CacheAppend>().value().axis;
        const TensorInfo &src = append.inputs[Slot::src].info, &cache = append.dst().info;
        return (axis == 2 || axis == -2) && same_elements(append.inputs[Slot::positions], positions) &&
               is_float(src.type) && src.shape == keys.dst().info.shape && cache.shape == key_append.dst().info.shape &&
               cache.type == key_append.dst().info.type;
    };
    const auto is_shared = [&](Slot slot) { return same_elements(queries.inputs[slot], keys.inputs[slot]); };
    const Dims &q = queries.dst().info.shape, &k = keys.dst().info.shape;
    return positions && is_shared(Slot::positions) && is_shared(RotaryEmbedding::cos) &&
           is_shared(RotaryEmbedding::sin) &&
           queries.as<RotaryEmbedding>().value().interleaved == keys.as<RotaryEmbedding>().value().interleaved &&
           q[2] == k[2] && q[3] == k[3] && queries.dst().info.elements() > 0 &&
           queries.dst().info.elements() < max_elements / 3 && appends_tokens(key_append) &&
           appends_tokens(value_append);
}

} // namespace

void merge_rotations(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        if (!graph.has(index) || !graph[index].is<Attention>() || graph[index].is_pinned)
            continue;
        const Arguments& inputs = graph[index].inputs;
        const auto queries = writer_before<RotaryEmbedding>(graph, index, inputs[Attention::q]);
        const auto key_append = writer_before<CacheAppend>(graph, index, inputs[Attention::k]);
        const auto value_append = writer_before<CacheAppend>(graph, index, inputs[Attention::v]);
        if (!queries || !key_append || !value_append || *key_append == *value_append)
            continue;
        const View& turned = graph[*key_append].inputs[Slot::src];
        const auto keys = writer_before<RotaryEmbedding>(graph, *key_append, turned);
        if (!keys || !graph.producer_for(*key_append, turned) ||
            !go_together(graph[*queries], graph[*keys], graph[*key_append], graph[*value_append]))
            continue;

        Step all = graph[*queries];
        all.kind = &rotation_with_appends();
        all.inputs.set(Slot::a, graph[*keys].inputs[Slot::src]);
        all.inputs.set(Slot::b, graph[*value_append].inputs[Slot::src]);
        all.outputs.set(Slot::dst[0], graph[*key_append].dst());
        all.outputs.set(Slot::dst[1], graph[*value_append].dst());
        all.name += " + cache_append";
        graph.insert_before(index, std::move(all));
        for (const Graph::Index part : {*queries, *key_append, *value_append})
            graph.remove(part);
    }
}

} // namespace cleat::detail
