#include "examples/llama/network.hpp"

#include <cleat/cleat.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace llama {

using namespace cleat;

namespace {

/// Each method appends steps, and returns the name of their result.
class Decoder {
public:
    Decoder(const Context& context, const Config& config, std::int64_t tokens)
        : config_{config}, tokens_{tokens}, sequence_{context, "llama"} {}

    Network build(FactorType factors) && {
        const TensorInfo integer{{1}, DataType::s32}, table{{config_.capacity, config_.head_size / 2}, DataType::f32};
        input(Network::tokens, {{1, tokens_}, DataType::s64});
        input(Network::position, integer);
        input(Network::seed, {{1}, DataType::s64});
        input(Network::cos, table);
        input(Network::sin, table);
        if (tokens_ > 1)
            input(Network::last, integer);
        lengths_ =
            add("position", step<Fill>({}, {.value = static_cast<long double>(tokens_)}, {{Slot::dst, integer}}));

        Name x = embedding();
        for (std::int64_t layer = 0; layer < config_.layers; ++layer) {
            const std::string prefix = fmt::format("model.layers.{}.", layer);
            x = add(x, attention(prefix + "self_attn.", norm(prefix + "input_layernorm", x)));
            x = add(x, feed_forward(prefix + "mlp.", norm(prefix + "post_attention_layernorm", x)));
        }
        if (tokens_ > 1)
            x = step<Gather>({{Slot::src, x}, {Slot::indices, "last"}});
        const Name logits = linear(config_.ties_embeddings ? "model.embed_tokens" : "lm_head", norm("model.norm", x),
                                   config_.words, DataType::f32);
        const Name turn = tokens_ > 1 ? add("position", "last") : "position";
        sequence_.output(logits, Network::logits);
        sequence_.output(
            step<Sample>({{Sample::logits, logits}, {Sample::seed, "seed"}, {Sample::step, turn}}, config_.sampling),
            Network::next_token);
        if (tokens_ == 1)
            sequence_.output(lengths_, Network::next_position);
        return {sequence_.build({.factors = factors}), std::move(weights_)};
    }

private:
    using Name = std::string;

    Name embedding() {
        const Name table = matrix("model.embed_tokens", config_.words, config_.width, false);
        sequence_.alias("indices", "tokens", {{tokens_}, DataType::s64});
        if (config_.bits == 16)
            return step<Gather>({{Slot::src, table}, {Slot::indices, "indices"}});
        const Name rows = step<GatherBlockwise>(
            {{Slot::src, table}, {GatherBlockwise::scales, table + ".scales"}, {Slot::indices, "indices"}},
            {.bits = config_.bits});
        const TensorInfo padded = sequence_.info(rows);
        return view(rows, {tokens_, config_.width}, padded.strides);
    }

    Name attention(const std::string& prefix, const Name& x) {
        const auto project = [&](const char* name, std::int64_t heads) {
            const std::int64_t width = heads * config_.head_size;
            const Name product = linear(prefix + name, x, width);
            const Name sum = config_.has_qkv_bias ? add(product, vector(prefix + name + ".bias", width)) : product;
            return view(sum, {1, heads, tokens_, config_.head_size}, {tokens_ * width, config_.head_size, width, 1});
        };
        const Name q = project("q_proj", config_.heads), k = project("k_proj", config_.kv_heads),
                   v = project("v_proj", config_.kv_heads);
        const Name keys = cached(rotated(k)), values = cached(v);
        const TensorInfo side_by_side =
            TensorInfo{sequence_.info(q).shape, float_type}.with_strides(sequence_.info(q).strides);
        const Name heads = step<Attention>(
            {{Attention::q, rotated(q)}, {Attention::k, keys}, {Attention::v, values}, {Attention::lengths, lengths_}},
            {.is_causal = true, .window = config_.window}, {{Slot::dst, side_by_side}});
        const std::int64_t width = config_.heads * config_.head_size;
        return linear(prefix + "o_proj", view(heads, {tokens_, width}, {width, 1}), config_.width);
    }

    Name feed_forward(const std::string& prefix, const Name& x) {
        const Name gate =
            step<Unary>({{Slot::src, linear(prefix + "gate_proj", x, config_.inner)}}, {.kind = UnaryKind::silu});
        const Name gated = step<Binary>({{Slot::a, gate}, {Slot::b, linear(prefix + "up_proj", x, config_.inner)}},
                                        {.kind = BinaryKind::mul});
        return linear(prefix + "down_proj", gated, config_.width);
    }

    Name rotated(const Name& heads) {
        return step<RotaryEmbedding>({{Slot::src, heads},
                                      {RotaryEmbedding::cos, "cos"},
                                      {RotaryEmbedding::sin, "sin"},
                                      {Slot::positions, "position"}},
                                     {}, {{Slot::dst, sequence_.info(heads)}});
    }

    Name cached(const Name& heads) {
        Name cache = fresh_name("cache");
        sequence_.state(cache, {{1, config_.kv_heads, config_.capacity, config_.head_size}, float_type});
        sequence_.append<CacheAppend>({{Slot::src, heads}, {Slot::positions, "position"}, {CacheAppend::cache, cache}});
        return cache;
    }

    Name norm(const std::string& name, const Name& x) {
        return step<RmsNorm>({{Slot::src, x}, {Slot::scale, vector(name + ".weight", config_.width)}},
                             {.epsilon = config_.epsilon});
    }

    Name linear(const std::string& name, const Name& x, std::int64_t columns, DataType type = float_type) {
        const Dims shape = sequence_.info(x).shape;
        const Name weights = matrix(name, columns, shape[1], true);
        const Operands dst{{Slot::dst, {{shape[0], columns}, type}}};
        if (config_.bits == 16)
            return step<Gemm>({{Slot::a, x}, {Slot::b, weights}}, {.trans_b = true}, dst);
        return step<GemmBlockwise>({{Slot::a, x}, {Slot::b, weights}, {GemmBlockwise::scales, weights + ".scales"}},
                                   {.bits = config_.bits}, dst);
    }

    Name add(const Name& a, const Name& b) { return step<Binary>({{Slot::a, a}, {Slot::b, b}}); }

    /// What is marked constant may be packed, which for a table that is also read as it lies would be a second copy.
    Name matrix(const std::string& module, std::int64_t rows, std::int64_t columns, bool is_constant) {
        Name name = module + ".weight";
        if (std::ranges::count(weights_, name, &Weight::name) > 0)
            return name;
        Weight& weight = weights_.emplace_back(Weight{name, {rows, columns}});
        const auto declare = [&](const Name& tensor, TensorInfo info) {
            info.constant = is_constant;
            weight.slots.push_back(sequence_.input(tensor, info, Slot{"weight"}[slots_++]));
        };
        const TensorInfo values{weight.shape, float_type};
        if (config_.bits == 16) {
            declare(name, values);
        } else {
            const Operands blocks = QuantizeBlockwise::infer({{Slot::src, values}}, {.bits = config_.bits});
            declare(name, blocks.at(Slot::dst));
            declare(name + ".scales", blocks.at(QuantizeBlockwise::scales));
        }
        return name;
    }

    Name vector(const Name& name, std::int64_t size) {
        weights_.push_back(
            {name,
             {size},
             {sequence_.input(name, TensorInfo{{size}, float_type}.as_constant(), Slot{"weight"}[slots_++])}});
        return name;
    }

    void input(Slot slot, const TensorInfo& info) { sequence_.input(to_string(slot), info, slot); }

    Name view(const Name& of, Dims shape, Dims strides) {
        Name name = fresh_name("view");
        sequence_.alias(name, of, TensorInfo{std::move(shape), float_type}.with_strides(std::move(strides)));
        return name;
    }

    template <class Op>
    Name step(Sequence::Wiring wiring, const typename Op::Options& options = {}, const Operands& outputs = {}) {
        Name name = fresh_name(Op::declaration().name);
        wiring.emplace_back(Slot::dst, name);
        sequence_.append<Op>(wiring, options, outputs);
        return name;
    }

    Name fresh_name(std::string_view kind) { return fmt::format("{}#{}", kind, names_++); }

    const Config& config_;
    std::int64_t tokens_;
    Sequence sequence_;
    std::vector<Weight> weights_;
    Name lengths_;
    std::size_t names_ = 0, slots_ = 0;
};

} // namespace

Network configure_network(const Context& context, const Config& config, std::int64_t tokens) {
    // Only such devices gain by rounding what goes into a product.
    const bool rounds = context.has(Capability::mma) || (context.has(Capability::fp16) && config.bits == 4);
    return Decoder{context, config, tokens}.build(rounds ? FactorType::model : FactorType::f32);
}

} // namespace llama
