// x / sqrt(mean(x^2) + epsilon) along one axis, where x may be another tensor less its mean. A scale and a bias that
// follow become an epilogue.
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/tensor/fill.hpp>
#include <cleat/tensor/reduce.hpp>

#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat::detail {

namespace {

using Node = std::optional<Expression::Value>;

/// All the element-wise steps that lead to a small tensor.
Expression traced(const Graph& graph, const View& view, int depth = 4) {
    Expression e;
    const std::optional<Expression> own = depth > 0 ? graph.expression_for(view) : std::nullopt;
    if (!own || own->operands.size() != 1) {
        e.load(view);
        return e;
    }
    e.append(*own, [&](Expression::Value value) {
        const View* operand = own->operand_of(value);
        return operand != nullptr ? Node{e.append(traced(graph, *operand, depth - 1))} : std::nullopt;
    });
    return e;
}

struct Mean {
    View of;
    std::int64_t axis;
};

/// If the view repeats, along one axis, the means of a tensor of its shape along that axis.
std::optional<Mean> as_mean(const Graph& graph, const View* view) {
    const std::optional<Graph::Index> producer = view != nullptr ? graph.producer(*view) : std::nullopt;
    const std::optional<ReduceOptions> options = producer ? graph[*producer].as<Reduce>() : std::nullopt;
    if (!producer || !options || options->kind != ReduceKind::mean || options->axes.size() != 1 || !options->keepdims)
        return std::nullopt;
    const View &src = graph[*producer].inputs[Slot::src], &dst = graph[*producer].dst();
    if (!is_float(src.info.type) || !same_elements(*view, dst.as(broadcast_to(dst.info, src.info.shape))))
        return std::nullopt;
    return Mean{src, (options->axes[0] + std::ssize(src.info.shape)) % std::ssize(src.info.shape)};
}

/// Under the root that the view divides by, or by whose inverse it multiplies.
Node radicand(const Expression& e, BinaryKind kind) {
    const auto under_root = [&](Node root) { return e.argument_of(root, Activation{UnaryKind::sqrt}); };
    if (kind == BinaryKind::div)
        return under_root(e.result);
    if (const Node one = e.argument_of(e.result, BinaryKind::div); one && e.number(*one) == 1)
        return under_root(e.argument_of(e.result, BinaryKind::div, 1));
    const Node direct = e.argument_of(e.result, Activation{UnaryKind::rsqrt});
    return direct ? direct : under_root(e.argument_of(e.result, Activation{UnaryKind::reciprocal}));
}

bool is_square_of(const Graph& graph, const View& squares, const View& x) {
    const std::optional<Expression> e = graph.expression_for(squares);
    if (!e)
        return false;
    const Node factor = e->argument_of(e->result, BinaryKind::mul);
    const bool multiplies_itself = factor && factor == e->argument_of(e->result, BinaryKind::mul, 1);
    const View* base =
        e->operand_of(multiplies_itself ? factor : e->argument_of(e->result, Activation{UnaryKind::square}));
    return base != nullptr && same_elements(*base, x);
}

/// The tensor that `centred` is less its mean.
std::optional<View> before_centring(const Graph& graph, const View& centred, std::int64_t axis) {
    const std::optional<Expression> e = graph.expression_for(centred);
    const View* x = e ? e->operand_of(e->argument_of(e->result, BinaryKind::sub)) : nullptr;
    if (!e || x == nullptr)
        return std::nullopt;
    const std::optional<Mean> mean = as_mean(graph, e->operand_of(e->argument_of(e->result, BinaryKind::sub, 1)));
    return mean && mean->axis == axis && same_elements(mean->of, *x) ? std::optional{*x} : std::nullopt;
}

bool replace_with_norm(Graph& graph, Graph::Index index, BinaryKind kind, const View& x, const View& deviation) {
    const Expression e = traced(graph, deviation);
    const Node sum = radicand(e, kind);
    for (std::size_t side = 0; side < 2 && e.argument_of(sum, BinaryKind::add); ++side) {
        const std::optional<Mean> variance = as_mean(graph, e.operand_of(e.argument_of(sum, BinaryKind::add, side)));
        const float epsilon = e.number(e.argument_of(sum, BinaryKind::add, 1 - side).value()).value_or(0);
        if (!variance || !(epsilon > 0 && epsilon < 1e30F) || !is_square_of(graph, variance->of, x))
            continue;

        Dims order;
        for (std::int64_t axis = 0; axis < std::ssize(x.info.shape); ++axis)
            order.push_back(axis);
        std::rotate(order.begin() + variance->axis, order.begin() + variance->axis + 1, order.end());
        const auto in_lines = [&](const View& view) { return view.as(select_axes(view.info, order)); };
        const std::optional<View> uncentred = before_centring(graph, x, variance->axis);

        const View one = graph.add_tensor("1", TensorInfo{}.as_constant());
        Step fill = Step::of<Fill>({.value = 1}, {}, one);
        fill.is_constant = true;
        graph.insert_before(index, std::move(fill));
        graph.replace(index, Step::of(uncentred ? LayerNorm::declaration() : RmsNorm::declaration(),
                                      LayerNormOptions{.epsilon = epsilon},
                                      {{Slot::src, in_lines(uncentred.value_or(x))}, {Slot::scale, one}},
                                      in_lines(graph[index].dst())));
        return true;
    }
    return false;
}

} // namespace

void find_norms(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        const std::optional<Expression>& e = graph.expression(index);
        if (!e || graph[index].is_constant || !is_float(graph[index].dst().info.type))
            continue;
        for (const auto& [kind, side] : {std::pair{BinaryKind::div, 0}, {BinaryKind::mul, 0}, {BinaryKind::mul, 1}}) {
            const View* x = e->operand_of(e->argument_of(e->result, kind, side));
            const View* deviation = e->operand_of(e->argument_of(e->result, kind, 1 - side));
            if (x != nullptr && deviation != nullptr && replace_with_norm(graph, index, kind, *x, *deviation))
                break;
        }
    }
}

} // namespace cleat::detail
