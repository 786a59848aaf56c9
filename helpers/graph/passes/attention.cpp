// gemm(softmax(f(gemm(q, k^T))), v), for any element-wise f. That becomes the expression that modifies the scores, so
// masks and biases need no patterns of their own.
#include <cleat/nn/attention.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/softmax.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::detail {

namespace {

/// Follows the scores back from the second product, and keeps count of the steps on the way.
class Trace {
public:
    Trace(const Graph& graph, Graph::Index last, const View& weights)
        : graph_{graph}, reader_{last}, shape_{weights.info.shape} {}

    /// Whether the view has all scores, in rows as they will be summed.
    [[nodiscard]] bool has_scores(const View& view) const {
        const Dims& shape = view.info.shape;
        const TensorInfo plain{shape, view.info.type};
        return is_float(view.info.type) && view.offset == 0 && same_addresses(view.info, plain) && shape.size() >= 2 &&
               plain.elements() == TensorInfo{shape_, plain.type}.elements() &&
               std::equal(shape.end() - 2, shape.end(), shape_.end() - 2);
    }

    /// The step that writes these scores for the last one alone, or null.
    [[nodiscard]] const Step* peek(const View& view) const {
        const std::optional<Graph::Index> producer =
            has_scores(view) ? graph_.producer_for(reader_, view) : std::nullopt;
        return producer && !graph_[*producer].is_constant && has_scores(graph_[*producer].dst()) ? &graph_[*producer]
                                                                                                 : nullptr;
    }

    const Step* follow(const View& view) {
        const Step* step = peek(view);
        if (step != nullptr) {
            reader_ = graph_.producer(view).value();
            name = step->name + " + " + name;
        }
        return step;
    }

    std::string name = "gemm";

private:
    const Graph& graph_;
    Graph::Index reader_;
    Dims shape_;
};

std::optional<GemmOptions> as_plain_product(const Step* step) {
    const std::optional<GemmOptions> options = step != nullptr && !step->is_pinned ? step->as<Gemm>() : std::nullopt;
    return options && !step->inputs[Slot::c] && options->activation.kind == UnaryKind::identity ? options
                                                                                                : std::nullopt;
}

/// With the batch axes of the product.
View factor_of(const Step& product, Slot slot, bool transpose) {
    const View& view = product.inputs[slot];
    const TensorInfo info = transpose ? transposed(view.info) : view.info;
    Dims shape = product.dst().info.shape;
    std::copy(info.shape.end() - 2, info.shape.end(), shape.end() - 2);
    return view.as(broadcast_to(info, shape));
}

/// Whether it is `x != x ? 0 : x`, which exporters put after the softmax for a query that sees no key.
bool replaces_nan(const Expression& e) {
    const auto argument = [&](std::size_t index) { return e.argument_of(e.result, Expression::Select{}, index); };
    const auto compared = [&](std::size_t index) { return e.argument_of(argument(0), CompareKind::not_equal, index); };
    return e.operand_of(argument(2)) != nullptr && e.number(argument(1).value()) == 0 && compared(0) == argument(2) &&
           compared(1) == argument(2);
}

/// What the view is a copy or a multiple of, which no longer has to be made. Multiplies `factor`, unless that is null.
View source_of(const Graph& graph, const View& view, float* factor) {
    const std::optional<Expression> e = graph.expression_for(view);
    if (!e || e->operands.size() != 1 || !is_float(e->operands[0].info.type) ||
        size_of(e->operands[0].info.type) > size_of(view.info.type) || e->operands[0].info.strides.back() != 1)
        return view;
    Expression rest;
    rest.append(*e, [&](Expression::Value value) {
        return e->operand_of(value) != nullptr ? std::optional{rest.input()} : std::nullopt;
    });
    const float own = factor != nullptr ? take_factor(rest) : 1;
    if (rest.nodes.size() > 1)
        return view;
    if (factor != nullptr)
        *factor *= own;
    return source_of(graph, e->operands[0], factor);
}

/// Exporters repeat grouped heads in a copy.
void undo_repeats(const Graph& graph, View& k, View& v, float& factor) {
    const std::optional<Graph::Index> producer = graph.producer(k);
    const bool may_be_copy =
        producer && graph.expression(*producer) && graph.expression(*producer)->operands.size() == 1;
    if (!may_be_copy && k.info.strides[1] != 0)
        return;
    const std::int64_t heads = k.info.shape[1];
    for (std::int64_t group = heads; group > 1; --group) {
        if (heads % group != 0)
            continue;
        float own = factor;
        const auto shared = [&](const View& view, float* its_factor) {
            const Dims& shape = view.info.shape;
            const View source = source_of(
                graph, reshaped(view, {shape[0], heads / group, group, shape[2], shape[3]}).value(), its_factor);
            return source.info.strides[2] == 0 ? source.at(2, 0) : View{};
        };
        if (const View keys = shared(k, &own), values = shared(v, nullptr); keys && values) {
            std::tie(k, v, factor) = std::tuple{keys, values, own};
            return;
        }
    }
}

/// `[B,H]`. Batched products have both in one axis, and their q is then a copy that has them apart.
Dims batch_and_heads(const Graph& graph, const View& q) {
    const std::optional<Graph::Index> producer = q.info.rank() == 3 ? graph.producer(q) : std::nullopt;
    const bool is_apart =
        producer && graph[*producer].dst().info.rank() == 4 &&
        graph[*producer].dst().info.elements() == q.info.elements() &&
        graph[*producer].dst().info.shape[0] * graph[*producer].dst().info.shape[1] == q.info.shape[0];
    const Dims& shape = is_apart ? graph[*producer].dst().info.shape : q.info.shape;
    const std::int64_t heads = shape.size() > 2 ? shape.end()[-3] : 1;
    return {q.info.elements() / q.info.shape.back() / q.info.shape.end()[-2] / heads, heads};
}

/// The step that the scores come from, and what is done to them on their way to the softmax.
std::pair<const Step*, Expression> follow_modifier(Trace& trace, const View& scores) {
    const Step* step = trace.follow(scores);
    const std::optional<Expression> e = step != nullptr ? step->expression() : std::nullopt;
    if (!e)
        return {step, {}};
    const auto products = std::ranges::find_if(
        e->operands, [&](const View& view) { return as_plain_product(trace.peek(view)).has_value(); });
    if (products == e->operands.end() || std::ranges::count(e->operands, products->storage, &View::storage) > 1)
        return {};
    Expression modifier;
    modifier.append(*e, [&](Expression::Value value) {
        return e->operand_of(value) == &*products ? std::optional{modifier.input()} : std::nullopt;
    });
    return {trace.follow(*products), modifier.nodes.size() > 1 ? modifier : Expression{}};
}

std::optional<Step> as_attention(const Graph& graph, Graph::Index index) {
    const Step& last = graph[index];
    const std::optional<GemmOptions> second = as_plain_product(&last);
    if (!second || second->trans_a || second->alpha != 1 || last.dst().info.elements() == 0)
        return std::nullopt;
    const View weights = factor_of(last, Slot::a, false);
    Trace trace{graph, index, weights};
    const Step* step = trace.follow(weights);
    AttentionOptions options{.safe_softmax = false};
    if (const std::optional<Expression> e = step != nullptr ? step->expression() : std::nullopt) {
        options.safe_softmax = replaces_nan(*e);
        step = options.safe_softmax || e->operand_of(e->result) != nullptr ? trace.follow(e->operands[0]) : nullptr;
    }
    const std::optional<SoftmaxOptions> softmax = step != nullptr ? step->as<Softmax>() : std::nullopt;
    if (!softmax || softmax->log || (softmax->axis != -1 && softmax->axis + 1 != std::ssize(step->dst().info.shape)))
        return std::nullopt;
    auto [product, modifier] = follow_modifier(trace, step->inputs[Slot::src]);
    const std::optional<GemmOptions> first = as_plain_product(product);
    if (!first || product->inputs[Slot::a].info.elements() == 0 || last.inputs[Slot::b].storage == weights.storage)
        return std::nullopt;

    float scale = first->alpha * take_factor(modifier);
    if (modifier && softmax->beta != 1)
        modifier = chain(std::move(modifier), expression_of({UnaryKind::linear, softmax->beta}));
    else
        scale *= softmax->beta;
    std::array views{factor_of(*product, Slot::a, first->trans_a), factor_of(*product, Slot::b, !first->trans_b),
                     factor_of(last, Slot::b, second->trans_b), last.dst()};
    Dims shape = batch_and_heads(graph, views[0]);
    for (View& view : views) {
        shape.resize(2);
        shape.insert(shape.end(), view.info.shape.end() - 2, view.info.shape.end());
        if (!(view = reshaped(view, shape).value_or(View{})))
            return std::nullopt;
    }
    auto& [q, k, v, dst] = views;
    q = source_of(graph, q, &scale);
    k = source_of(graph, k, &scale);
    v = source_of(graph, v, nullptr);
    undo_repeats(graph, k, v, scale);
    options.scale = scale;

    Step attention = Step::of<Attention>(options, {{Attention::q, q}, {Attention::k, k}, {Attention::v, v}}, dst);
    attention.fusion.prologue = std::move(modifier);
    attention.name += " (" + trace.name + ")";
    // A work-group takes all the keys of its queries, so a few long rows are better spread by the products.
    const bool is_narrow = k.info.shape[2] > 4096 && weights.info.elements() / k.info.shape[2] < 512;
    return attention.is_valid() && attention.fusion.prologue.fits(Expression::fused) && !is_narrow
               ? std::optional{std::move(attention)}
               : std::nullopt;
}

/// Moves a factor from the end of the chain that makes q or k into the scale. What is left of the chain is often only a
/// bias, so that the products before it can become one.
void take_scale(Graph& graph, Graph::Index index, Slot slot) {
    Step attention = graph[index];
    const View& view = attention.inputs[slot];
    const std::optional<Graph::Index> producer = graph.producer_for(index, view);
    std::optional<Expression> chain = producer ? graph.expression(*producer) : std::nullopt;
    if (!producer || !chain || attention.views_of(view.storage) > 1 || graph[*producer].is_constant)
        return;
    // Without its factor, what is narrowed here might not fit.
    const auto is_wider = [&](const View& operand) { return size_of(operand.info.type) > size_of(view.info.type); };
    for (std::size_t side = 0; side < 2 && std::ranges::none_of(chain->operands, is_wider); ++side) {
        const std::optional<Expression::Value> multiplier = chain->argument_of(chain->result, BinaryKind::mul, side);
        const float factor = multiplier ? chain->number(*multiplier).value_or(0) : 0;
        if (!(factor > 0x1p-20F && factor < 1))
            continue;
        auto& options = std::any_cast<AttentionOptions&>(attention.options);
        options.scale = options.scale.value() * factor;
        chain->result = chain->argument_of(chain->result, BinaryKind::mul, 1 - side).value();
        graph.replace(*producer, Step::of(simplified(*chain), graph[*producer].dst(), graph[*producer].name));
        graph.replace(index, std::move(attention));
        return;
    }
}

/// ONNX's own definition zeroes whole rows of the softmax, for queries that see no key. That can wait until after the
/// product.
void zero_rows_later(Graph& graph, Graph::Index index) {
    const Step& product = graph[index];
    std::optional<GemmOptions> options = as_plain_product(&product);
    if (!options || !graph.producer_for(index, product.inputs[Slot::a]))
        return;
    std::optional<Expression> e = graph.expression_for(factor_of(product, Slot::a, options->trans_a));
    const auto argument = [&](std::size_t i) { return e->argument_of(e->result, Expression::Select{}, i); };
    const View* const weights = e ? e->operand_of(argument(2)) : nullptr;
    const std::optional<Graph::Index> softmax = weights != nullptr ? graph.producer(*weights) : std::nullopt;
    if (!softmax || !graph[*softmax].is<Softmax>() || e->number(argument(1).value()) != 0)
        return;

    const View dst = product.dst();
    bool is_by_rows = true;
    Expression zeroed;
    e->result = argument(0).value();
    const Expression::Value condition = zeroed.append(*e, [&](Expression::Value value) {
        const View* const operand = e->operand_of(value);
        is_by_rows &= operand == nullptr || operand->info.strides.back() == 0;
        return operand != nullptr && is_by_rows
                   ? std::optional{zeroed.load(operand->restrided(dst.info.shape, operand->info.strides))}
                   : std::nullopt;
    });
    options->trans_a = false;
    Step plain = Step::of<Gemm>(*options, {{Slot::a, *weights}, {Slot::b, product.inputs[Slot::b]}}, dst);
    if (!is_by_rows || !plain.is_valid())
        return;
    const View sums = graph.add_tensor("weighted values", {dst.info.shape, dst.info.type});
    plain.outputs = {{Slot::dst, sums}};
    const Expression::Value zero = zeroed.constant(0);
    zeroed.select(condition, zero, zeroed.load(sums));
    graph.insert_before(index, std::move(plain));
    graph.replace(index, Step::of(std::move(zeroed), dst, "where"));
}

} // namespace

void find_attention(Graph& graph) {
    for (const Graph::Index index : graph.order())
        if (graph.has(index) && !graph[index].is_constant)
            zero_rows_later(graph, index);
    for (const Graph::Index index : graph.order()) {
        std::optional<Step> attention =
            graph.has(index) && !graph[index].is_constant ? as_attention(graph, index) : std::nullopt;
        if (!attention)
            continue;
        graph.replace(index, *std::move(attention));
        take_scale(graph, index, Attention::q);
        take_scale(graph, index, Attention::k);
    }
}

} // namespace cleat::detail
