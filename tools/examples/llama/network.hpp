// A decoder of the Llama family as one cleat operator.
#pragma once

#include <cleat/llm/sample.hpp>
#include <cleat/operator.hpp>

#include <string>
#include <vector>

namespace llama {

struct Config {
    std::int64_t layers, width, heads, kv_heads, head_size, inner, words;
    float epsilon = 1e-5F;
    std::int64_t window = 0;
    bool ties_embeddings = false;
    bool has_qkv_bias = false;
    /// For each pair of a head, the angle from one position to the next.
    std::vector<double> frequencies{};

    /// The positions in a conversation's caches.
    std::int64_t capacity = 0;
    /// Of the matrices: 16, or quantized in blocks 8 or 4.
    std::int64_t bits = 16;
    cleat::SampleOptions sampling{.temperature = 0};
};

inline constexpr cleat::DataType float_type = cleat::DataType::f16;

/// One tensor of a checkpoint.
struct Weight {
    std::string name;
    cleat::Dims shape;
    /// Of its values; or if it is quantized, of its codes and its scales.
    std::vector<cleat::Slot> slots{};
};

/// It appends the s64 `tokens[1,S]` to a conversation at the s32 `position[1]`. From the one whose index is the s32
/// `last[1]` it gives the f32 `logits[1,words]`, and draws `next_token[1]` with the s64 `seed[1]`. Those after it are
/// padding, which a later call overwrites. With one token there is no `last`, and `next_position` is the one that
/// follows.
struct Network {
    static constexpr cleat::Slot tokens{"tokens"}, position{"position"}, last{"last"}, seed{"seed"}, cos{"cos"},
        sin{"sin"};
    static constexpr cleat::Slot logits{"logits"}, next_token{"next_token"}, next_position{"next_position"};

    /// Its states are the caches.
    cleat::Operator op;
    /// The same for any number of tokens.
    std::vector<Weight> weights;
};

[[nodiscard]] Network configure_network(const cleat::Context& context, const Config& config, std::int64_t tokens);

} // namespace llama
