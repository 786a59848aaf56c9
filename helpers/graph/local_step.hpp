// A step apart from its graph. Those of layers that repeat are then equal, and can share one recipe.
#pragma once

#include "helpers/graph/graph.hpp"

namespace cleat::detail {

/// Where the first storages of a step's recipe, which have slots, lie among those of the whole.
using Targets = std::vector<Binding>;

/// It has a storage of its own for each view.
struct LocalStep {
    Step step;
    Counters counters{};
    std::vector<Storage> storages{};

    /// Moves its views out of the whole.
    Targets localize(const Recipe& whole, bool cooperate);
    bool operator==(const LocalStep& other) const;
};

/// See Recipe for `draft_of`.
Recipe write_step(const Context& context, LocalStep local, std::string draft_of = {});

} // namespace cleat::detail
