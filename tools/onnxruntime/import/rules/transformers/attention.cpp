// ONNX's Attention.
#include <cleat/nn/attention.hpp>

#include "onnxruntime/import/rules/transformers/heads.hpp"

namespace cleat::onnx {

namespace {

void attention(Lowering& node) {
    node.ignore({"qk_matmul_output_mode", "softmax_precision"}); // Of an output that is declined; always f32.
    node.require("left_window_size", -1);
    node.require("right_window_size", -1);
    const auto heads_of = [&](std::size_t input, std::string_view count) {
        return by_head(node, node.input(input), node.integer(count, 0));
    };
    const Value q = heads_of(0, "q_num_heads");
    Value k = heads_of(1, "kv_num_heads"), v = heads_of(2, "kv_num_heads");
    const std::int64_t queries = q.info.shape[2],
                       past = node.has_input(4) ? heads_of(4, "kv_num_heads").info.shape[2] : 0;
    if (node.has_input(4)) {
        k = along_positions(node, node.input(4), k);
        v = along_positions(node, node.input(5), v);
    }
    node.output(k, 1);
    node.output(v, 2);

    // A mask may be shorter than the keys, and then hides the rest. Without lengths, ONNX's causal mask starts at the
    // first new key, where cleat's ends at the last. So the keys end with the last query, and any queries past them see
    // all.
    const bool is_causal = node.flag("is_causal"), has_lengths = node.has_input(6);
    std::optional<Value> mask =
        node.has_input(3) ? std::optional{broadcast(node.input(3), {1, 1, queries, 1})} : std::nullopt;
    std::int64_t keys = std::min(k.info.shape[2], mask ? mask->info.shape.back() : max_elements);
    if (is_causal && !has_lengths)
        keys = std::min(keys, past + queries);
    const std::int64_t masked = is_causal && !has_lengths ? std::max<std::int64_t>(keys - past, 0) : queries;

    const auto attend = [&](std::int64_t first, std::int64_t count, bool causal) {
        Arguments inputs{{Attention::q, sliced(q, 2, first, count)},
                         {Attention::k, sliced(k, 2, 0, keys)},
                         {Attention::v, sliced(v, 2, 0, keys)}};
        if (mask)
            inputs.push_back({Attention::mask, sliced(sliced(*mask, 2, first, count), 3, 0, keys)});
        if (has_lengths)
            inputs.push_back(node.checked(Attention::lengths, cast(node, node.input(6), DataType::s32),
                                          [&](std::int64_t length) { return length >= 0 && length <= keys; }));
        return node.call<Attention>(
            inputs, {.scale = node.attribute<float>("scale"), .is_causal = causal, .softcap = node.real("softcap", 0)});
    };
    Value y = attend(0, masked, is_causal);
    if (masked < queries)
        y = along_positions(node, y, attend(masked, queries - masked, false));
    node.output(node.input(0).info.rank() == 4 ? y : by_position(node, y));
}

} // namespace

Rules attention_rules() { return {{"Attention", attention}}; }

} // namespace cleat::onnx
