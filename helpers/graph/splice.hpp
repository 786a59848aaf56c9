// Joining the recipes of a graph's steps into one.
#pragma once

#include "helpers/graph/graph.hpp"

namespace cleat::detail {

/// With the launches and the scratch of all steps, which are written side by side. Unless they `cooperate`, each has
/// just the programs that it would have alone. If they do, they share buffer arguments and the counters of split sums.
Recipe spliced(Graph&& graph, bool cooperate);

} // namespace cleat::detail
