#pragma once

#include "problem.hpp"

namespace cleat::bench {

/// all-MiniLM-L6-v2's architecture on seeded weights, which only the provider and the peers run. Its inputs are
/// `input_ids`, `attention_mask` and `token_type_ids`; the tables `words`, `types` and `positions`; and `weights` and
/// `bias`, as in `norm.bias`, for `norm` and for each of `0.query`, `0.key`, `0.value`, `0.merge`, `0.attention_norm`,
/// `0.expand`, `0.reduce`, `0.output_norm`, `1.query`, ... A product's weights are `[in,out]`.
[[nodiscard]] Problem minilm_problem(const nlohmann::json& fields, DataType type);

} // namespace cleat::bench
