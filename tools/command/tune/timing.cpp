#include "command/tune/timing.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::tools {
namespace {

constexpr double sample_length = 0.005;
constexpr double most_runs = 1000;
constexpr double least_gain = 1.03;

} // namespace

void Samples::add(double seconds) { sorted_.insert(std::ranges::upper_bound(sorted_, seconds), seconds); }

bool Samples::clearly_beat(const Samples& other) const {
    const double upper_quartile = sorted_.at(size() - 1 - size() / 4);
    const double others_lower_quartile = other.sorted_.at(other.size() / 4);
    return upper_quartile * least_gain < others_lower_quartile;
}

double rough_seconds(const TuningRig& rig, const PreparedOperator& ready) {
    constexpr int rounds = 3;
    constexpr double long_enough = 0.2;
    double least = rig.time(ready, 1);
    for (int round = 0; round < rounds && (round == 0 || least < long_enough); ++round)
        least = std::min(least, sample_seconds(rig, ready, least));
    return least;
}

double sample_seconds(const TuningRig& rig, const PreparedOperator& ready, double rough) {
    return rig.time(ready, static_cast<int>(std::min(std::ceil(sample_length / rough), most_runs)));
}

} // namespace cleat::tools
