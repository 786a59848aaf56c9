// Products of one matrix, as those that give queries, keys and values. Their weights are joined in `prepare`, and their
// results are columns of one tensor.
#include <cleat/nn/gemm.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/fill.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <map>

namespace cleat::detail {

namespace {

/// More would keep many results alive for little gain.
constexpr std::size_t most_merged = 4;

/// `a weights + bias`
struct Linear {
    Graph::Index index;
    GemmOptions options;
    View a, weights, bias, dst;

    [[nodiscard]] bool goes_with(const Linear& other) const {
        return a == other.a && options.alpha == other.options.alpha && options.trans_a == other.options.trans_a &&
               options.math == other.options.math && weights.info.type == other.weights.info.type &&
               dst.info.type == other.dst.info.type;
    }
};

std::optional<Linear> as_linear(const Graph& graph, Graph::Index index) {
    const Step& step = graph[index];
    const std::optional<GemmOptions> options = step.as<Gemm>();
    if (!options || options->activation.kind != UnaryKind::identity || step.is_constant ||
        !graph.producer(step.dst()) || !graph.is_private(step.dst().storage))
        return std::nullopt;
    const View& b = step.inputs[Slot::b];
    const std::int64_t columns = step.dst().info.shape.back();
    Expression rest = step.fusion.epilogue;
    View bias = step.inputs[Slot::c];
    if (bias && options->beta != 1)
        return std::nullopt;
    if (!bias)
        bias = take_addend(rest, [](const TensorInfo& /*info*/) { return true; });
    const bool is_row =
        !bias || (bias.info.constant && bias.info.bytes() == columns * size_of(bias.info.type) &&
                  bias.info.rank() > 0 && bias.info.shape.back() == columns && bias.info.strides.back() == 1);
    // Each part of the result should start at a whole vector.
    if (rest || !is_row || !b.info.constant || b.info.rank() != 2 || columns % 8 != 0 ||
        step.dst().info.elements() == 0 || b.info.elements() == 0)
        return std::nullopt;
    return Linear{index,
                  *options,
                  step.inputs[Slot::a],
                  options->trans_b ? b.as(transposed(b.info)) : b,
                  bias ? bias.restrided({columns}, {1}) : bias,
                  step.dst()};
}

View add_constant(Graph& graph, Graph::Index before, Step step) {
    const View result = graph.add_tensor(step.name, step.dst().info.as_constant());
    step.outputs.front().second.storage = result.storage;
    step.is_constant = true;
    graph.insert_before(before, std::move(step));
    return result;
}

View joined(Graph& graph, Graph::Index before, const std::vector<View>& parts) {
    Arguments inputs;
    for (const View& part : parts)
        inputs.emplace_back(Slot::src[inputs.size()], part);
    const TensorInfo info = Concatenate::infer(inputs.descriptors(), {-1}).at(Slot::dst);
    return add_constant(graph, before, Step::of<Concatenate>({-1}, inputs, {no_storage, 0, info}));
}

/// Whether its readers could have it as columns of a wider tensor.
bool can_widen(const Graph& graph, const View& dst) {
    Dims shape = dst.info.shape;
    shape.back() += 8;
    const View wider = dst.as(TensorInfo{shape, dst.info.type}).slice(shape.size() - 1, 0, dst.info.shape.back());
    bool can = true;
    for (const Graph::Index reader : graph.readers(dst.storage))
        Step::for_each_view(graph[reader], [&](const View& view, bool /*writes*/) {
            can &= view.storage != dst.storage || (!graph[reader].is_pinned && remap(view, dst, wider));
        });
    return can;
}

void merge(Graph& graph, const std::vector<Linear>& parts) {
    const Linear& first = parts.front();
    const auto biased = std::ranges::find_if(parts, [](const Linear& part) { return static_cast<bool>(part.bias); });
    const auto has_other_bias = [&](const Linear& part) {
        return part.bias && part.bias.info.type != biased->bias.info.type;
    };
    Dims shape = first.dst.info.shape;
    shape.back() = 0;
    for (const Linear& part : parts)
        shape.back() += part.dst.info.shape.back();
    const std::int64_t most =
        std::max(TensorInfo{shape, DataType::u8}.elements(), shape.back() * first.weights.info.shape[0]);
    if (std::ranges::any_of(parts, has_other_bias) || most > max_elements / 8)
        return;

    // All that the weights need comes before the last part.
    const Graph::Index place = parts.back().index;
    std::vector<View> weights, biases;
    for (const Linear& part : parts) {
        weights.push_back(part.weights);
        if (biased != parts.end())
            biases.push_back(
                part.bias ? part.bias
                          : add_constant(
                                graph, place,
                                Step::of<Fill>(
                                    {}, {}, {no_storage, 0, {{part.dst.info.shape.back()}, biased->bias.info.type}})));
    }
    Arguments inputs{{Slot::a, first.a}, {Slot::b, joined(graph, place, weights)}};
    if (!biases.empty())
        inputs.set(Slot::c, joined(graph, place, biases));
    const View all = graph.add_tensor(graph.recipe().storages[first.dst.storage].label, {shape, first.dst.info.type});
    Step product = Step::of<Gemm>(
        {.alpha = first.options.alpha, .trans_a = first.options.trans_a, .math = first.options.math}, inputs, all);
    product.is_derived = false;
    product.name.clear();
    for (const Linear& part : parts)
        product.name += (product.name.empty() ? "" : " | ") + graph[part.index].name;
    graph.insert_before(first.index, std::move(product));

    std::int64_t column = 0;
    for (const Linear& part : parts) {
        graph.redirect(part.dst, all.slice(shape.size() - 1, column, part.dst.info.shape.back()), false);
        column += part.dst.info.shape.back();
    }
}

} // namespace

void merge_products(Graph& graph) {
    // Only the latest group of each matrix takes more, so that many readers of one take linear time.
    std::vector<std::vector<Linear>> groups;
    std::map<std::size_t, std::size_t> latest;
    for (const Graph::Index index : graph.order()) {
        const std::optional<Linear> part = as_linear(graph, index);
        if (!part || !can_widen(graph, part->dst))
            continue;
        const auto found = latest.find(part->a.storage);
        if (found == latest.end() || groups[found->second].size() == most_merged ||
            !groups[found->second][0].goes_with(*part)) {
            latest[part->a.storage] = groups.size();
            groups.emplace_back();
        }
        groups[latest.at(part->a.storage)].push_back(*part);
    }
    for (std::vector<Linear>& parts : groups) {
        if (parts.size() < 2)
            continue;
        for (Linear& part : parts) // An earlier merge may have moved it.
            part.a = graph[part.index].inputs[Slot::a];
        merge(graph, parts);
    }
}

} // namespace cleat::detail
