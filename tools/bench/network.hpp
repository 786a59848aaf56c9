#pragma once

#include "examples/resnet50/weights.hpp"
#include "problem.hpp"

namespace cleat::bench {

[[nodiscard]] const resnet50::Weights& resnet50_weights();

/// ResNet-50 on seeded weights. Beside `src`, its inputs hold `weights`, `bias` and `stride` for each of `stem`,
/// `0.reduce`, `0.spatial`, `0.expand`, `0.shortcut`, `1.reduce`, ... and `classifier`, as in `stem.bias`.
[[nodiscard]] Problem resnet50_problem(const nlohmann::json& fields, DataType type);
/// The same network without the cost of its reference.
[[nodiscard]] Runner resnet50_runner(const Device& device, DataType type, std::int64_t batch);

} // namespace cleat::bench
