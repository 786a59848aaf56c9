#include "command/tune/agreement.hpp"

#include "common/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace cleat::tools {
namespace {

/// Zero for an integer type. Narrow floats get eight roundings, for their intermediates. F32 has room for long sums in
/// any order and for Winograd's transforms, but not for factors cut to tf32, nor for one term missing in a million.
double relative_tolerance(DataType type) {
    switch (type) {
    case DataType::f32: return 0x1p-13;
    case DataType::f16: return 0x1p-8;
    case DataType::bf16: return 0x1p-5;
    default: return 0;
    }
}

/// That of the coarsest floats that take part.
double relative_tolerance(const Task& task) {
    double tolerance = task.permits_tf32 ? 0x1p-7 : relative_tolerance(DataType::f32);
    for (const auto& [slot, info] : task.operands)
        tolerance = std::max(tolerance, relative_tolerance(info.type));
    return tolerance;
}

double root_mean_square(const TensorInfo& info, const std::byte* array) {
    double squares = 0;
    for (std::size_t i = 0, count = info.bytes() / size_of(info.type); i < count; ++i)
        if (const double value = load_element(info.type, array, i); std::isfinite(value))
            squares += value * value;
    return std::sqrt(squares / static_cast<double>(info.elements()));
}

/// What a value near a tie may be off by where the type's steps are even: in f16's subnormals, and once requantized.
double last_step(const TensorInfo& info) {
    if (info.type == DataType::f16)
        return 0x1p-24;
    return !info.quantization.empty() && info.type != DataType::s32 ? 1 : 0;
}

} // namespace

// A sum that cancels is small, but its error is that of a typical one.
Tolerance::Tolerance(const Task& task, const TensorInfo& output, double typical)
    : relative_{relative_tolerance(output.type) == 0 ? 0 : relative_tolerance(task)}, absolute_{relative_ * typical +
                                                                                                last_step(output)} {}

bool Tolerance::allows(double actual, double expected) const {
    return std::isfinite(expected) ? std::abs(actual - expected) <= absolute_ + relative_ * std::abs(expected)
                                   : actual == expected || (std::isnan(actual) && std::isnan(expected));
}

// The gaps of a strided output keep their poison in both.
std::optional<std::string> find_difference(const Task& task, const Results& actual, const Results& expected) {
    for (const auto& [slot, info] : task.operands) {
        if (!expected.contains(slot) || actual.at(slot) == expected.at(slot))
            continue;
        const std::byte* const ours = actual.at(slot).data();
        const std::byte* const theirs = expected.at(slot).data();
        const Tolerance tolerance{task, info, root_mean_square(info, theirs)};

        for (std::size_t i = 0, count = info.bytes() / size_of(info.type); i < count; ++i) {
            const double x = load_element(info.type, ours, i);
            const double y = load_element(info.type, theirs, i);
            if (!tolerance.allows(x, y))
                return fmt::format("element {} of {} is {:.8g}, not {:.8g}", i, slot.name(), x, y);
        }
    }
    return std::nullopt;
}

} // namespace cleat::tools
