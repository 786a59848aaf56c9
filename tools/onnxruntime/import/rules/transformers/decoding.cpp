// Rotary embeddings, and attention over a cache.
#include <cleat/llm/cache_append.hpp>
#include <cleat/llm/rotary_embedding.hpp>
#include <cleat/nn/attention.hpp>

#include "onnxruntime/import/rules/transformers/heads.hpp"

namespace cleat::onnx {
namespace {

Value rotated(Lowering& node, const Value& heads, const Value& cos, const Value& sin,
              const std::optional<Argument>& positions, const RotaryEmbeddingOptions& options) {
    Arguments inputs{{Slot::src, heads}, {RotaryEmbedding::cos, cos}, {RotaryEmbedding::sin, sin}};
    if (positions)
        inputs.push_back(*positions);
    return node.call<RotaryEmbedding>(inputs, options,
                                      [&](const TensorInfo& dst) { return dense_like(heads.info, dst.type); });
}

/// Each is the first of `count` in a row, which must all be below `end`.
Argument positions_below(const Lowering& node, const Value& positions, std::int64_t count, std::int64_t end) {
    return node.checked(Slot::positions, positions,
                        [&](std::int64_t first) { return first >= 0 && first <= end - count; });
}

std::int64_t size_along(const Value& x, std::int64_t axis) { return x.info.shape[axis_index(axis, x.info.rank())]; }

void output_rotated(Lowering& node, const Value& heads, const Value& cos, const Value& sin,
                    const std::optional<Argument>& positions) {
    const Value y =
        rotated(node, heads, cos, sin, positions, {node.flag("interleaved"), node.integer("rotary_embedding_dim", 0)});
    node.output(node.input(0).info.rank() == 4 ? y : by_position(node, y));
}

void rotary_embedding(Lowering& node) {
    const Value cos = node.input(1);
    output_rotated(node, by_head(node, node.input(0), node.integer("num_heads", 0)), cos, node.input(2),
                   node.has_input(3) ? std::optional{positions_below(node, node.input(3), 1, size_along(cos, 0))}
                                     : std::nullopt);
}

/// ONNX Runtime's own. Its tables tell the size of a head that turns whole, and one position may start all the rows.
void contrib_rotary_embedding(Lowering& node) {
    node.require("is_packed_batching", 0);
    if (node.real("scale", 1) != 1)
        refuse("scale must be 1");
    const Value x = node.input(0), ids = node.input(1), cos = node.input(2);
    const std::int64_t given = node.integer("num_heads", 0),
                       turned = std::max<std::int64_t>(2 * size_along(cos, -1), 1);
    const Value heads =
        by_head(node, x, node.integer("rotary_embedding_dim", 0) == 0 ? size_along(x, -1) / turned : given);
    const bool is_start = ids.info.rank() < 2;
    const Value positions = is_start ? broadcast(ids, {size_along(heads, 0)}) : ids;
    output_rotated(node, heads, cos, node.input(3),
                   positions_below(node, positions, is_start ? size_along(heads, 2) : 1, size_along(cos, 0)));
}

/// The past, lengthened to the total, with the new entries in their places.
Value present_of(Lowering& node, std::size_t input, const Value& entries, const Argument& positions,
                 std::int64_t total) {
    Dims shape = entries.info.shape;
    shape[2] = -1;
    const Value past = node.input(input, shape);
    shape[2] = std::max<std::int64_t>(total - size_along(past, 2), 0);
    const Value zeros = broadcast(node.scalar(past.info.type, 0), shape);
    return node.update<CacheAppend>({{Slot::src, entries}, positions}, CacheAppend::cache,
                                    node.is_state(past) ? past : along_positions(node, past, zeros));
}

void group_query_attention(Lowering& node) {
    node.take_inputs(9);
    node.require("causal", 1);
    node.require("qk_output", 0);
    node.require("sliding_window_cache", 0);
    // Of inputs that are declined.
    node.ignore(
        {"k_quant_type", "v_quant_type", "kv_cache_bit_width", "q_norm_epsilon", "k_norm_epsilon", "qk_norm_epsilon"});
    if (node.integer("smooth_softmax", 0) > 0)
        refuse("cleat has no smooth softmax");
    const std::int64_t heads = node.integer("num_heads", 0), shared = node.integer("kv_num_heads", 0);
    if (heads < 1 || shared < 1 || heads > max_elements / 3 || shared > heads)
        refuse("it cannot have {} heads with {} for the keys", heads, shared);
    const bool is_packed = !node.has_input(1);
    const Value first = by_head(node, node.input(0), is_packed ? heads + 2 * shared : heads);
    Value q = sliced(first, 1, 0, heads);
    Value k = is_packed ? sliced(first, 1, heads, shared) : by_head(node, node.input(1), shared);
    Value v = is_packed ? sliced(first, 1, heads + shared, shared) : by_head(node, node.input(2), shared);
    const std::int64_t count = size_along(q, 2);
    const Dims total = node.integers(6, [&](std::size_t /*index*/) { return count; });
    if (total.size() != 1 || (!node.has_input(3) && total[0] != count))
        refuse("total_sequence_length must be one number, which with no past is {}; got {}", count, to_string(total));

    // A first prompt is padded on the right, and so may be longer than its length.
    const auto number = [&](std::int64_t value) { return node.scalar(DataType::s32, static_cast<double>(value)); };
    const Value last = node.reshape(node.input(5), {size_along(q, 0)});
    const Value starts =
        combine(node, BinaryKind::max, combine(node, BinaryKind::sub, last, number(count - 1)), number(0));
    // A check takes a launch in each layer, and keeps the rotations and the appends from sharing theirs.
    const bool fits_cache = node.flag(lengths_fit_cache);
    const Argument unchecked{Slot::positions, starts};
    const bool is_interleaved = node.flag("rotary_interleaved");
    if (node.flag("do_rotary")) {
        const Value cos = node.input(7), sin = node.input(8);
        const RotaryEmbeddingOptions options{is_interleaved, 2 * size_along(cos, -1)};
        const std::int64_t angles = size_along(cos, 0);
        q = rotated(node, q, cos, sin,
                    fits_cache && total[0] <= angles ? unchecked : positions_below(node, starts, count, angles),
                    options);
        k = rotated(node, k, cos, sin, unchecked, options);
    }
    if (node.has_input(3)) {
        k = present_of(node, 3, k, fits_cache ? unchecked : positions_below(node, starts, count, total[0]), total[0]);
        v = present_of(node, 4, v, unchecked, total[0]);
    }
    node.output(k, 1);
    node.output(v, 2);

    const float scale = node.real("scale", 0);
    const std::int64_t window = node.integer("local_window_size", -1);
    if (window == 0)
        refuse("a window of 0 has no keys");
    // The length is the last check of `seqlens_k`, so a negative one must stay so.
    const Value lengths = select(node, compare(node, CompareKind::less, last, number(0)), last,
                                 combine(node, BinaryKind::add, starts, number(count)));
    const std::int64_t keys = size_along(k, 2);
    const auto fits = [&](std::int64_t length) { return length >= 0 && length <= keys; };
    Arguments inputs{{Attention::q, q},
                     {Attention::k, k},
                     {Attention::v, v},
                     fits_cache ? Argument{Attention::lengths, lengths}
                                : node.checked(Attention::lengths, lengths, fits)};
    if (count > 1) // Not even the padding sees the padding.
        inputs.push_back({Attention::mask, compare(node, CompareKind::less_equal, numbers_below(node, keys),
                                                   node.reshape(last, {size_along(q, 0), 1, 1, 1}))});
    node.output(
        by_position(node, node.call<Attention>(inputs, {.scale = scale != 0 ? std::optional{scale} : std::nullopt,
                                                        .is_causal = true,
                                                        .window = std::max<std::int64_t>(window, 0),
                                                        .softcap = node.real("softcap", 0)})));
}

} // namespace

Rules decoding_rules() {
    return {
        {"RotaryEmbedding", rotary_embedding},
        {"com.microsoft.GroupQueryAttention", group_query_attention},
        {"com.microsoft.RotaryEmbedding", contrib_rotary_embedding},
    };
}

} // namespace cleat::onnx
