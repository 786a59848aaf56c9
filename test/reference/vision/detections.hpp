// Scores have error bounds, so more than one list of detections may be right. A list passes if some scores within those
// bounds explain it: which windows it has and lacks, their order, and the count. Exact scores leave one list only.
#pragma once

#include "support/suite.hpp"

#include <cleat/hog.hpp>

#include <compare>

namespace cleat::test {

/// The members are in the order that breaks ties.
struct Box {
    std::int64_t model = 0, y = 0, x = 0, height = 0, width = 0;

    auto operator<=>(const Box&) const = default;
};

struct Candidate {
    Box box;
    Real score;
};

struct Selection {
    HogVoting voting;
    float threshold;
    std::int64_t capacity;
    /// 0 suppresses nothing.
    float min_distance = 0;
};

/// `windows` are all that were scanned.
[[nodiscard]] OutputChecker judge_detections(std::vector<Candidate> windows, const Selection& selection);

} // namespace cleat::test
