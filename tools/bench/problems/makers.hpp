// The problems that have files of their own.
#pragma once

#include "examples/resnet50/weights.hpp"
#include "problems/problem.hpp"

namespace cleat::bench {

[[nodiscard]] const resnet50::Weights& resnet50_weights();

/// ResNet-50 on seeded weights. Beside `src`, its inputs hold `weights`, `bias` and `stride` for each of `stem`,
/// `0.reduce`, `0.spatial`, `0.expand`, `0.shortcut`, `1.reduce`, ... and `classifier`, as in `stem.bias`.
[[nodiscard]] Problem resnet50_problem(const nlohmann::json& fields, DataType type);
/// The same network without the cost of its reference.
[[nodiscard]] Runner resnet50_runner(const Device& device, DataType type, std::int64_t batch);

/// all-MiniLM-L6-v2's architecture on seeded weights, which only the provider and the peers run. Its inputs are
/// `input_ids`, `attention_mask` and `token_type_ids`; the tables `words`, `types` and `positions`; and `weights` and
/// `bias`, as in `norm.bias`, for `norm` and for each of `0.query`, `0.key`, `0.value`, `0.merge`, `0.attention_norm`,
/// `0.expand`, `0.reduce`, `0.output_norm`, `1.query`, ... A product's weights are `[in,out]`.
[[nodiscard]] Problem minilm_problem(const nlohmann::json& fields, DataType type);

/// `gemm`, or in s8 `gemm_lowp`, with enough samples to measure its error.
[[nodiscard]] Problem gemm_problem(const Workload& workload);

/// With codes of 4 bits.
[[nodiscard]] Problem gemm_blockwise_problem(const Workload& workload);

/// The language model example on seeded weights and tokens, which pytorch_llama.py makes too. The result is `logits`.
[[nodiscard]] Problem llm_problem(const Workload& workload);

/// A forward LSTM with a bias, from a zero state.
[[nodiscard]] Problem lstm_problem(const Workload& workload);

/// A row of the family `operators`.
[[nodiscard]] Problem operator_problem(const Workload& workload);

// The vision rows work on the scene of vision/scene.hpp, and check whole results.

/// A random smoothing matrix with the automatic scale. Peers also get the input `matrix`.
[[nodiscard]] Problem filter_problem(const nlohmann::json& fields);
/// A random model whose bias lets some hundreds of windows through. A peer's result is s32 `boxes[N,4]`.
[[nodiscard]] Problem people_problem(const nlohmann::json& fields);
/// From two pictures, between which the scene pans and sways.
[[nodiscard]] Problem tracking_problem(const nlohmann::json& fields);

} // namespace cleat::bench
