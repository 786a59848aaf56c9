#include <cleat/nn/attention.hpp>

#include "helpers/declaration/definition.hpp"
#include "helpers/tensor/layout.hpp"
#include "kernels/attention/attention.hpp"
#include "kernels/reduce/status.hpp"
#include "operators/checks.hpp"
#include "operators/elementwise.hpp"

#include <cmath>

namespace cleat {

using namespace detail;

namespace {

void check_mask(const Operands& operands, const Dims& scores) {
    const TensorInfo* mask = operands.find(Attention::mask);
    if (mask == nullptr)
        return;
    if (!is_float(mask->type) && mask->type != DataType::u8)
        refuse("mask must have the type f32, f16, bf16 or u8, got {}", to_string(mask->type));
    check_unquantized(operands, Attention::mask);
    if (broadcast_shapes(mask->shape, scores) != scores)
        refuse("mask must broadcast to {}, got {}", to_string(scores), to_string(mask->shape));
}

Operands infer_attention(const Operands& operands, const AttentionOptions& options) {
    const DataType type = float_output(operands, Attention::q, {Attention::mask, Attention::lengths, Slot::status});
    const Dims& q = with_rank(operands, Attention::q, 4, "[B,H,S,D]").shape;
    const Dims& k = with_rank(operands, Attention::k, 4, "[B,G,T,D]").shape;
    const Dims& v = with_rank(operands, Attention::v, 4, "[B,G,T,E]").shape;
    if (k[1] != q[1] && (k[1] == 0 || q[1] % k[1] != 0))
        refuse("the heads of k must divide the {} of q, got {}", q[1], k[1]);
    check_shape(operands, Attention::k, {q[0], k[1], k[2], q[3]});
    check_shape(operands, Attention::v, {q[0], k[1], k[2], v[3]});
    check_range("the head size of q", q[3], 1, Attention::max_head_size);
    check_range("the head size of v", v[3], 0, Attention::max_head_size);
    check_mask(operands, {q[0], q[1], q[2], k[2]});
    check_type(operands, Attention::lengths, DataType::s32);
    check_shape(operands, Attention::lengths, {q[0]});
    if (operands.find(Slot::status) != nullptr && operands.find(Attention::lengths) == nullptr)
        refuse("status needs lengths");

    if (options.scale && !(std::isnormal(*options.scale) && *options.scale > 0))
        refuse("scale must be positive and finite, got {}", *options.scale);
    check_range("window", options.window, 0, max_elements);
    if (options.softcap != 0 && !(std::isnormal(options.softcap) && options.softcap > 0))
        refuse("softcap must be 0, or positive and finite, got {}", options.softcap);
    return with_status({{Slot::dst, dense_like(operands.at(Attention::q), {q[0], q[1], q[2], v[3]}, type)}}, operands);
}

Expression modify_scores(const Builder& builder, float softcap) {
    Expression e = softcap != 0 ? expression_of({UnaryKind::scaled_tanh, softcap, 1 / softcap}) : Expression{};
    const View mask = builder.operand(Attention::mask);
    if (!mask)
        return e;
    const Dims scores =
        followed_by(builder.operand(Attention::q).info.shape, 3, {builder.operand(Attention::k).info.shape[2]});
    const Expression::Value score = e ? e.result : e.input(), entry = e.load(mask.as(broadcast_to(mask.info, scores)));
    if (is_float(mask.info.type))
        e.binary(BinaryKind::add, score, entry);
    else
        e.select(entry, score, e.constant(-INFINITY));
    return e;
}

void build_attention(Builder& builder, const AttentionOptions& options) {
    const View q = builder.operand(Attention::q), k = builder.operand(Attention::k);
    const View lengths = builder.operand(Attention::lengths);
    launch_status(builder, lengths, {0, static_cast<std::uint64_t>(k.info.shape[2]) + 1});
    if (builder.operand(Slot::dst).info.elements() == 0)
        return;
    const std::int64_t reach = options.window > 0 ? options.window - 1 : max_elements;
    build_best(builder, attention_variants(),
               with_heads_packed({.q = q,
                                  .k = k,
                                  .v = builder.operand(Attention::v),
                                  .lengths = lengths,
                                  .dst = builder.operand(Slot::dst),
                                  .scale = options.scale.value_or(static_cast<float>(1 / std::sqrt(q.info.shape[3]))),
                                  .before = reach,
                                  .after = options.is_causal ? 0 : reach,
                                  .modifier = chain(modify_scores(builder, options.softcap), builder.fusion().prologue),
                                  .without_keys = options.safe_softmax ? 0 : NAN}));
}

} // namespace

const Declaration& Attention::declaration() {
    static const Defined<Options> attention{{
        .name = "attention",
        .summary = "Scaled dot-product attention in one pass: causal, windowed or masked, with grouped heads",
        .types = "f32, f16 or bf16, in any mix if the type of dst is given. mask may also be u8, and lengths is s32.",
        .workspace = "Partial results where a GPU splits the keys of a few queries. For tensor cores, a copy of q, k "
                     "or v unless its rows are aligned multiples of 16 bytes.",
        .limits =
            "Head sizes go up to 256. Sums are f32; tensor cores round the weights to the type of v. A key that a "
            "query does not see has no effect on it, even if it is a NaN. A length outside 0 to T is an error, "
            "which status reports, and counts as the nearer of those.",
        .inputs = {{q, "[B,H,S,D]"},
                   {k, "[B,G,T,D], where G divides H"},
                   {v, "[B,G,T,E]"},
                   {mask, "broadcasts to [B,H,S,T]; floats are added to the scores, and a u8 of 0 hides a key",
                    optional},
                   {lengths, "[B], the keys in use; the queries have the last S positions among them", optional}},
        .outputs = {{Slot::dst, "[B,H,S,E]"},
                    status_slot("length out of range", "s64 [2]: the first bad length, or -1")},
        .options = {{"scale", &Options::scale, "multiplies the scores; if left out, 1 / sqrt(D)"},
                    {"is_causal", &Options::is_causal, "a query sees no key past its own position"},
                    {"window", &Options::window, "unless 0, a query sees only keys fewer than so many positions away"},
                    {"softcap", &Options::softcap, "unless 0, a score s becomes softcap tanh(s / softcap)"},
                    {"safe_softmax", &Options::safe_softmax, "a query that sees no key gives zeros, and not NaN"}},
        .variants = names_of(attention_variants()),
        .infer = infer_attention,
        .build = build_attention,
    }};
    return attention;
}

} // namespace cleat
