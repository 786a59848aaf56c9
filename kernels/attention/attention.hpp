#pragma once

#include "helpers/select/variant.hpp"
#include "kernels/expression.hpp"

namespace cleat::detail {

/// The views have Attention's shapes, and `dst` is not empty.
struct AttentionJob {
    View q, k, v, lengths, dst;
    float scale;
    /// How far a query sees from its own position.
    std::int64_t before, after;
    /// Of the scaled scores. Its operands are `[..., S, T]`, with any axes in front that make up `B H`.
    Expression modifier;
    float without_keys;
    /// The queries are those of several heads, and all have the last position.
    bool has_one_position = false;

    [[nodiscard]] std::int64_t heads() const { return dst.info.shape[0] * dst.info.shape[1]; }
    [[nodiscard]] std::int64_t queries() const { return dst.info.shape[2]; }
    [[nodiscard]] std::int64_t keys() const { return k.info.shape[2]; }
    [[nodiscard]] std::int64_t size() const { return q.info.shape[3]; }
    [[nodiscard]] std::int64_t value_size() const { return dst.info.shape[3]; }
};

const Variants<AttentionJob>& attention_variants();

/// With one query to a head, the heads that share their keys become the queries of one, which reads those once.
AttentionJob with_heads_packed(AttentionJob job);

// What the variants share.

/// How many work-groups of a GPU share the keys of a head, because the queries alone would leave units idle.
std::int64_t key_splits(const Device& device, const AttentionJob& job);

Family<AttentionJob> tensor_attention_family(Capability instruction);

/// The host's side of cl_kernels/attention/attention.h. `access` tells which vectors are dense.
void launch_attention(Builder& builder, const AttentionJob& job, const KernelConfig& access, ProgramSource program,
                      std::string_view kernel, std::int64_t tile_m);

} // namespace cleat::detail
