// What ONNX Runtime's optimizer fuses the nodes of a transformer into.
#include <cleat/nn/attention.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/tensor/reduce.hpp>

#include "onnxruntime/import/rules/transformers/heads.hpp"

#include <array>
#include <limits>

namespace cleat::onnx {
namespace {

Value plus(Lowering& node, const Value& x, std::size_t input) {
    return node.has_input(input) ? combine(node, BinaryKind::add, x, node.input(input)) : x;
}

template <class Norm>
Value normalized(Lowering& node, const Value& x, std::size_t scale, std::optional<std::size_t> bias) {
    Arguments inputs{{Slot::src, x}, {Slot::scale, node.input(scale)}};
    if (bias && node.has_input(*bias))
        inputs.push_back({Slot::bias, node.input(*bias)});
    return node.call<Norm>(inputs, {.epsilon = node.real("epsilon", 1e-12F)});
}

template <class Norm>
void skip_norm(Lowering& node) {
    constexpr bool is_centered = std::is_same_v<Norm, LayerNorm>;
    const Value sum = plus(node, plus(node, node.input(0), is_centered ? 4 : 3), 1);
    node.output(normalized<Norm>(node, sum, 2, is_centered ? std::optional<std::size_t>{3} : std::nullopt));
    node.output(sum, 3);
}

void embed_layer_norm(Lowering& node) {
    node.ignore({"mask_index_type"});
    const Value ids = node.input(0);
    if (ids.info.rank() != 2)
        refuse("input_ids must have two axes, got {}", to_string(ids.info.shape));
    const auto rows = [&](std::size_t table, const Value& indices) { // None counts from the end.
        const auto number = [&](std::int64_t value) {
            return node.scalar(indices.info.type, static_cast<double>(value));
        };
        const Value is_negative = compare(node, CompareKind::less, indices, number(0));
        return gathered(node, node.input(table), 0, select(node, is_negative, number(-max_elements), indices));
    };
    const Value positions = node.has_input(8)
                                ? rows(3, node.input(8))
                                : gathered(node, node.input(3), 0, numbers_below(node, ids.info.shape[1]));
    Value sum = combine(node, BinaryKind::add, rows(2, ids), positions);
    if (node.has_input(1))
        sum = combine(node, BinaryKind::add, sum, rows(4, node.input(1)));
    node.output(normalized<LayerNorm>(node, sum, 5, 6));
    node.output(sum, 2);
    if (!node.has_input(7))
        return node.output(broadcast(node.scalar(DataType::s32, 0), {ids.info.shape[0]}), 1);
    const Value is_token = compare(node, CompareKind::equal, node.input(7), node.scalar(DataType::s32, 1));
    node.output(
        squeezed(node.call<Reduce>({{Slot::src, cast(node, is_token, DataType::s32)}}, {ReduceKind::sum, {1}}), 1), 1);
}

/// `[B,1,S or 1,T]`, from flags `[B,T]` or `[B,S,T]`, or from a list of each row's end and then perhaps of each's
/// start.
Value keys_seen(Lowering& node, const Value& mask, const Dims& keys) {
    const std::size_t rank = mask.info.rank();
    if (rank < 1 || rank > 3 || (rank == 1 && mask.info.elements() < keys[0]))
        refuse("cleat has no mask of the shape {} for a batch of {}", to_string(mask.info.shape), keys[0]);
    const auto is_before = [&](std::int64_t first) {
        return compare(node, CompareKind::less, numbers_below(node, keys[2]),
                       unsqueezed(sliced(mask, 0, first, keys[0]), 1));
    };
    Value is_seen =
        rank == 1 ? is_before(0) : compare(node, CompareKind::greater, mask, node.scalar(mask.info.type, 0));
    if (rank == 1 && mask.info.elements() == 2 * keys[0])
        is_seen = compare(node, CompareKind::greater, is_seen, is_before(keys[0]));
    return unsqueezed(rank == 3 ? is_seen : unsqueezed(is_seen, 1), 1);
}

void attend(Lowering& node, const std::array<Value, 3>& qkv, std::size_t mask, std::size_t bias) {
    const auto& [q, k, v] = qkv;
    const std::int64_t queries = q.info.shape[2], keys = k.info.shape[2];
    const float scale = node.real("scale", 0), hidden = node.real("mask_filter_value", -10000),
                lowest = std::numeric_limits<float>::lowest();
    const auto real = [&](float value) { return node.scalar(DataType::f32, value); };
    std::optional<Value> added;
    if (node.has_input(mask))
        added = select(node, keys_seen(node, node.input(mask), k.info.shape), real(0), real(hidden));
    // The CPU provider's causal mask starts at the first key, spares the last query, and adds the lowest float, which
    // the other mask may equal.
    bool is_causal = node.flag("unidirectional") && queries > 1;
    if (is_causal && (queries != keys || (added && hidden == lowest))) {
        const Value own = unsqueezed(numbers_below(node, queries), 1),
                    last = node.scalar(DataType::s32, static_cast<double>(queries - 1));
        const Value last_seen =
            select(node, compare(node, CompareKind::equal, own, last), node.scalar(DataType::s32, max_elements), own);
        const Value is_later = compare(node, CompareKind::greater, numbers_below(node, keys), last_seen);
        added = select(node, is_later, real(lowest), added.value_or(real(0)));
        is_causal = false;
    }
    if (node.has_input(bias))
        added = added ? combine(node, BinaryKind::add, *added, cast(node, node.input(bias), DataType::f32))
                      : node.input(bias);
    Arguments inputs{{Attention::q, q}, {Attention::k, k}, {Attention::v, v}};
    if (added)
        inputs.push_back({Attention::mask, *added});
    node.output(
        by_position(node, node.call<Attention>(inputs, {.scale = scale != 0 ? std::optional{scale} : std::nullopt,
                                                        .is_causal = is_causal})));
}

/// A past grows, and would have each token configure anew. So these two leave a node with one to the CPU.
void multi_head_attention(Lowering& node) {
    node.take_inputs(6);
    const std::int64_t heads = node.integer("num_heads", 0);
    std::array<Value, 3> qkv;
    std::int64_t first = 0;
    for (std::size_t i = 0; i < qkv.size(); ++i) {
        Value x = node.input(i);
        const bool is_split = x.info.rank() == 4; // Then it has its bias already.
        qkv[i] = by_head(node, x, heads);
        const std::int64_t width = qkv[i].info.shape[1] * qkv[i].info.shape[3];
        if (node.has_input(3) && !is_split) {
            if (node.input(3).info.rank() != 1 || node.input(3).info.elements() < first + width)
                refuse("its bias is too short: {}", to_string(node.input(3).info));
            qkv[i] = by_head(node, combine(node, BinaryKind::add, x, sliced(node.input(3), 0, first, width)), heads);
        }
        first += width;
    }
    node.output(qkv[1], 1);
    node.output(qkv[2], 2);
    attend(node, qkv, 4, 5);
}

/// It has the product that gives q, k and v.
void projected_attention(Lowering& node) {
    node.take_inputs(6);
    node.require("do_rotary", 0);
    node.require("past_present_share_buffer", 0);
    if (node.has_input(4))
        refuse("it has a past");
    const Value all = plus(node, matmul(node, {node.input(0), node.input(1)}), 2);
    const std::int64_t width = all.info.shape.back();
    const Dims widths = node.attribute<Dims>("qkv_hidden_sizes").value_or(Dims(3, width / 3));
    const auto is_part = [&](std::int64_t part) { return part > 0 && part < width; };
    if (all.info.rank() != 3 || widths.size() != 3 || !std::ranges::all_of(widths, is_part) ||
        widths[0] + widths[1] + widths[2] != width)
        refuse("it cannot split {} into {}", to_string(all.info.shape), to_string(widths));
    const auto part = [&](std::int64_t first, std::size_t i) {
        return by_head(node, sliced(all, 2, first, widths[i]), node.integer("num_heads", 0));
    };
    attend(node, {part(0, 0), part(widths[0], 1), part(widths[0] + widths[1], 2)}, 3, 5);
}

} // namespace

Rules transformer_rules() {
    const auto biased = [](UnaryKind kind) {
        return [=](Lowering& node) { node.output(apply(node, plus(node, node.input(0), 1), {kind})); };
    };
    return {
        {"com.microsoft.Attention", projected_attention},
        {"com.microsoft.BiasGelu", biased(UnaryKind::gelu)},
        {"com.microsoft.EmbedLayerNormalization", embed_layer_norm},
        {"com.microsoft.FastGelu", biased(UnaryKind::gelu_tanh)},
        {"com.microsoft.MultiHeadAttention", multi_head_attention},
        {"com.microsoft.SkipLayerNormalization", skip_norm<LayerNorm>},
        {"com.microsoft.SkipSimplifiedLayerNormalization", skip_norm<RmsNorm>},
    };
}

} // namespace cleat::onnx
