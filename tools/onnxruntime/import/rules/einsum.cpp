// Einsum, as views, sums and matrix products, from left to right.
#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/reduce.hpp>

#include <algorithm>

namespace cleat::onnx {
namespace {

/// One for each axis. Those of an ellipsis are the last of these.
using Labels = std::string;
constexpr std::string_view ellipsis = "...", ellipsis_labels = "01234567";

struct Term {
    Value value;
    Labels labels;

    [[nodiscard]] std::int64_t size(char label) const { return value.info.shape[labels.find(label)]; }
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <class Test>
Labels those_of(Labels labels, const Test& test) {
    std::erase_if(labels, std::not_fn(test));
    return labels;
}

Labels spelt_out(Labels labels, std::size_t count) {
    const std::size_t at = labels.find(ellipsis);
    return at == Labels::npos || count > ellipsis_labels.size()
               ? labels
               : labels.replace(at, ellipsis.size(), ellipsis_labels.substr(ellipsis_labels.size() - count));
}

/// A label that is repeated takes the diagonal.
Term term_of(Value value, const Labels& written) {
    Labels labels = spelt_out(written, value.info.rank() + ellipsis.size() - written.size());
    if (labels.size() != value.info.rank())
        refuse("'{}' does not fit the shape {}", written, to_string(value.info.shape));
    for (std::size_t axis = labels.size(); axis-- > 0;)
        if (const std::size_t first = labels.find(labels[axis]); first < axis) {
            if (value.info.shape[first] != value.info.shape[axis])
                refuse("the diagonal of '{}' needs equal sizes, got {}", written, to_string(value.info.shape));
            value.info.strides[first] += value.info.strides[axis];
            value = squeezed(value, axis);
            labels.erase(axis, 1);
        }
    return {value, labels};
}

/// With an axis for each of `order`, which has all its own.
Value arranged(Term term, const Labels& order) {
    Dims axes;
    for (const char label : order) {
        if (!has(term.labels, label))
            term = {unsqueezed(term.value, term.labels.size()), term.labels + label};
        axes.push_back(static_cast<std::int64_t>(term.labels.find(label)));
    }
    return transposed(term.value, axes);
}

Term summed_to(Lowering& node, const Term& term, const Labels& needed) {
    Dims axes = counting(term.labels.size());
    erase_if(axes, [&](std::int64_t axis) { return has(needed, term.labels[axis]); });
    if (axes.empty())
        return term;
    return {node.call<Reduce>({{Slot::src, term.value}}, {ReduceKind::sum, axes, false}),
            those_of(term.labels, [&](char label) { return has(needed, label); })};
}

Term contracted(Lowering& node, Term a, Term b, const Labels& needed) {
    a = summed_to(node, a, needed + b.labels);
    b = summed_to(node, b, needed + a.labels);
    const Labels batch = those_of(a.labels, [&](char label) { return has(b.labels, label) && has(needed, label); });
    const Labels inner = those_of(a.labels, [&](char label) { return !has(needed, label); });
    const Labels rows = those_of(a.labels, [&](char label) { return !has(b.labels, label); });
    const Labels columns = those_of(b.labels, [&](char label) { return !has(a.labels, label); });
    if (inner.empty() || !is_real(a.value.info.type) ||
        std::ranges::any_of(inner, [&](char label) { return a.size(label) != b.size(label); })) {
        const Labels all = batch + rows + columns + inner;
        return summed_to(node, {combine(node, BinaryKind::mul, arranged(a, all), arranged(b, all)), all}, needed);
    }

    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
        const Value x = arranged(term, batch + down + across);
        const std::size_t split = batch.size() + down.size();
        Dims shape{x.info.shape.begin(), x.info.shape.begin() + batch.size()};
        shape.insert(shape.end(),
                     {product(x.info.shape, batch.size(), split), product(x.info.shape, split, x.info.rank())});
        return node.reshape(x, shape);
    };
    const Value result = matmul(node, {matrices(a, rows, inner), matrices(b, inner, columns)});
    Dims shape{result.info.shape.begin(), result.info.shape.end() - 2};
    for (const char label : rows + columns)
        shape.push_back(has(rows, label) ? a.size(label) : b.size(label));
    return {node.reshape(result, shape), batch + rows + columns};
}

/// Unless it is written, it has the ellipsis and then, in ASCII order, the labels that occur once.
Labels result_labels(const std::string& equation, const std::vector<Term>& terms) {
    Labels all;
    for (const Term& term : terms)
        all += term.labels;
    const Labels broadcast = those_of(Labels{ellipsis_labels}, [&](char label) { return has(all, label); });
    const std::size_t arrow = equation.find("->");
    Labels once =
        those_of(equation, [&](char label) { return has(all, label) && std::ranges::count(equation, label) == 1; });
    std::ranges::sort(once);
    Labels labels =
        arrow == std::string::npos ? broadcast + once : spelt_out(equation.substr(arrow + 2), broadcast.size());
    if (!std::ranges::all_of(labels, [&](char label) { return has(all, label); }))
        refuse("the result of '{}' has a label that no input has", equation);
    return labels;
}

void einsum(Lowering& node) {
    const std::string equation = those_of(node.word("equation", ""), [](char letter) { return letter != ' '; });
    if (is_byte(node.output_type()))
        refuse("cleat sums no plain {}", to_string(node.output_type()));
    std::vector<Term> terms;
    const std::string inputs = equation.substr(0, equation.find("->")) + ',';
    for (std::size_t begin = 0, end = 0; (end = inputs.find(',', begin)) != std::string::npos; begin = end + 1)
        terms.push_back(term_of(node.input(terms.size()), inputs.substr(begin, end - begin)));
    node.take_inputs(terms.size());

    const Labels wanted = result_labels(equation, terms);
    Term result = terms.front();
    for (std::size_t next = 1; next < terms.size(); ++next) {
        Labels needed = wanted;
        for (const Term& later : std::span{terms}.subspan(next + 1))
            needed += later.labels;
        result = contracted(node, result, terms[next], needed);
    }
    node.output(arranged(summed_to(node, result, wanted), wanted));
}

} // namespace

Rules einsum_rules() { return {{"Einsum", einsum}}; }

} // namespace cleat::onnx
