// The vision rows. Each works on the scene of scene.hpp, and judges whole results.
#pragma once

#include "problem.hpp"

namespace cleat::bench {

/// A random smoothing matrix with the automatic scale. Peers also get the input `matrix`.
[[nodiscard]] Problem filter_problem(const nlohmann::json& fields);
/// A random model whose bias lets some hundreds of windows through. A peer's result is s32 `boxes[N,4]`.
[[nodiscard]] Problem people_problem(const nlohmann::json& fields);
/// From two pictures, between which the scene pans and sways.
[[nodiscard]] Problem tracking_problem(const nlohmann::json& fields);

} // namespace cleat::bench
