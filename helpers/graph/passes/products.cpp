// Products of one matrix, as those that give queries, keys and values. Their weights are joined in `prepare`, and their
// results are columns of one tensor.
#include <cleat/llm/gemm_blockwise.hpp>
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
    /// The same without its weights and its bias, and with a dst that is yet to be made.
    Step product;
    /// They are joined along this axis, which is that of the columns.
    Arguments weights;
    std::int64_t axis;
    View bias, dst;

    [[nodiscard]] const View& a() const { return product.inputs[Slot::a]; }
    [[nodiscard]] bool goes_with(const Linear& other) const {
        const auto are_alike = [](const auto& left, const auto& right) {
            return left.first == right.first && left.second.info.type == right.second.info.type;
        };
        return a() == other.a() && product.kind == other.product.kind && dst.info.type == other.dst.info.type &&
               product.kind->same_options(product.options, other.product.options) &&
               std::ranges::equal(weights, other.weights, are_alike);
    }
};

/// With its `c` for the bias, if it has no activation.
std::optional<Linear> taken_apart(Graph::Index index, const Step& step) {
    const Arguments factor{{Slot::a, step.inputs[Slot::a]}};
    const View &b = step.inputs[Slot::b], &c = step.inputs[Slot::c];
    if (const auto options = step.as<GemmBlockwise>(); options && options->activation.kind == UnaryKind::identity) {
        Arguments weights = step.inputs;
        std::erase_if(weights, [](const auto& input) { return input.first == Slot::a || input.first == Slot::c; });
        return Linear{index, Step::of<GemmBlockwise>(*options, factor, {}), weights, 0, c, step.dst()};
    }
    const std::optional<GemmOptions> options = step.as<Gemm>();
    if (!options || options->activation.kind != UnaryKind::identity || (c && options->beta != 1) || b.info.rank() != 2)
        return std::nullopt;
    const GemmOptions plain{.alpha = options->alpha, .trans_a = options->trans_a, .math = options->math};
    return Linear{index,
                  Step::of<Gemm>(plain, factor, {}),
                  {{Slot::b, options->trans_b ? b.as(transposed(b.info)) : b}},
                  -1,
                  c,
                  step.dst()};
}

std::optional<Linear> as_linear(const Graph& graph, Graph::Index index) {
    const Step& step = graph[index];
    if (!step.is<Gemm, GemmBlockwise>() || step.is_constant || !graph.producer(step.dst()) ||
        !graph.is_private(step.dst().storage))
        return std::nullopt;
    std::optional<Linear> linear = taken_apart(index, step);
    if (!linear)
        return std::nullopt;
    const std::int64_t columns = step.dst().info.shape.back();
    Expression rest = step.fusion.epilogue;
    View bias = linear->bias;
    if (!bias)
        bias = take_addend(rest, [](const TensorInfo& /*info*/) { return true; });
    const bool is_row =
        !bias || (bias.info.constant && bias.info.bytes() == columns * size_of(bias.info.type) &&
                  bias.info.rank() > 0 && bias.info.shape.back() == columns && bias.info.strides.back() == 1);
    // Each part of the result should start at a whole vector.
    const auto is_joinable = [](const auto& weights) {
        return weights.second.info.constant && weights.second.info.elements() > 0;
    };
    if (rest || !is_row || columns % 8 != 0 || step.dst().info.elements() == 0 ||
        !std::ranges::all_of(linear->weights, is_joinable))
        return std::nullopt;
    linear->bias = bias ? bias.restrided({columns}, {1}) : bias;
    return linear;
}

View add_constant(Graph& graph, Graph::Index before, Step step) {
    const View result = graph.add_tensor(step.name, step.dst().info.as_constant());
    step.outputs.front().second.storage = result.storage;
    step.is_constant = true;
    graph.insert_before(before, std::move(step));
    return result;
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
        std::max(TensorInfo{shape, DataType::u8}.elements(),
                 shape.back() * first.weights[Slot::b].info.elements() / first.dst.info.shape.back());
    if (std::ranges::any_of(parts, has_other_bias) || most > max_elements / 8)
        return;

    // All that the weights need comes before the last part.
    const Graph::Index place = parts.back().index;
    Step product = first.product;
    for (const auto& [slot, own] : first.weights) {
        std::vector<View> weights;
        for (const Linear& part : parts)
            weights.push_back(part.weights[slot]);
        product.inputs.set(slot, joined(graph, place, weights, first.axis));
    }
    std::vector<View> biases;
    for (const Linear& part : parts) {
        if (biased != parts.end())
            biases.push_back(
                part.bias ? part.bias
                          : add_constant(
                                graph, place,
                                Step::of<Fill>(
                                    {}, {}, {no_storage, 0, {{part.dst.info.shape.back()}, biased->bias.info.type}})));
    }
    if (!biases.empty())
        product.inputs.set(Slot::c, joined(graph, place, biases, 0));
    const View all = graph.add_tensor(graph.recipe().storages[first.dst.storage].label, {shape, first.dst.info.type});
    product.outputs.set(Slot::dst, all);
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

View joined(Graph& graph, Graph::Index before, const std::vector<View>& parts, std::int64_t axis) {
    Arguments inputs;
    for (const View& part : parts)
        inputs.emplace_back(Slot::src[inputs.size()], part);
    const TensorInfo info = Concatenate::infer(inputs.descriptors(), {axis}).at(Slot::dst);
    return add_constant(graph, before, Step::of<Concatenate>({axis}, inputs, {no_storage, 0, info}));
}

void merge_products(Graph& graph) {
    // Only the latest group of each matrix takes more, so that many readers of one take linear time.
    std::vector<std::vector<Linear>> groups;
    std::map<std::size_t, std::size_t> latest;
    for (const Graph::Index index : graph.order()) {
        std::optional<Linear> part = as_linear(graph, index);
        if (!part || !can_widen(graph, part->dst))
            continue;
        const auto found = latest.find(part->a().storage);
        if (found == latest.end() || groups[found->second].size() == most_merged ||
            !groups[found->second][0].goes_with(*part)) {
            latest[part->a().storage] = groups.size();
            groups.emplace_back();
        }
        std::vector<Linear>& group = groups[latest.at(part->a().storage)];
        group.push_back(*std::move(part));
    }
    for (std::vector<Linear>& parts : groups) {
        if (parts.size() < 2)
            continue;
        for (Linear& part : parts) // An earlier merge may have moved it.
            part.product.inputs.set(Slot::a, graph[part.index].inputs[Slot::a]);
        merge(graph, parts);
    }
}

} // namespace cleat::detail
