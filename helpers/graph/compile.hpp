#pragma once

#include <cleat/sequence.hpp>

#include "helpers/graph/graph.hpp"

namespace cleat::detail {

/// Runs the passes, and joins what is left into one recipe.
Recipe compile(Graph graph, const BuildOptions& options);

} // namespace cleat::detail
