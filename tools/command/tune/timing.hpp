// Telling a faster variant from a lucky one.
#pragma once

#include "command/tune/rig.hpp"

namespace cleat::tools {

/// Several measurements of the seconds that a run takes.
class Samples {
public:
    void add(double seconds);
    [[nodiscard]] std::size_t size() const { return sorted_.size(); }
    [[nodiscard]] double median() const { return sorted_.at(size() / 2); }
    /// Whether these are faster by more than the scatter of both, and by enough to matter.
    [[nodiscard]] bool clearly_beat(const Samples& other) const;

private:
    std::vector<double> sorted_;
};

/// Good to within a factor of two or so. It also warms the operator up: drivers compile and allocate on first use.
[[nodiscard]] double rough_seconds(const TuningRig& rig, const PreparedOperator& ready);
/// One sample, of as many runs as make the wait for the last one negligible.
[[nodiscard]] double sample_seconds(const TuningRig& rig, const PreparedOperator& ready, double rough);

} // namespace cleat::tools
