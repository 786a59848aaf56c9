#include "problems/check.hpp"

#include "common/elements.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>
#include <set>
#include <stdexcept>

namespace cleat::bench {
namespace {

constexpr double smallest_half = 0x1p-24;

std::set<Dims> choose_indices(const Dims& shape, int count) {
    std::set<Dims> indices;
    Dims index(shape.size());
    for (unsigned corner = 0; corner < 1U << shape.size(); ++corner) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            index[axis] = (corner >> axis & 1) != 0 ? shape[axis] - 1 : 0;
        indices.insert(index);
    }
    std::mt19937_64 engine{shape.size()};
    for (int i = 0; i < count; ++i) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const std::int64_t last = shape[axis] - 1;
            switch (engine() % 8) {
            case 0: index[axis] = 0; break;
            case 1: index[axis] = last; break;
            default: index[axis] = std::uniform_int_distribution<std::int64_t>{0, last}(engine);
            }
        }
        indices.insert(index);
    }
    return indices;
}

void check_all_finite(const HostTensor& result) {
    const TensorInfo& info = result.info();
    const std::byte* const array = result.bytes().data();
    for (std::size_t i = 0, count = info.elements(); i < count; ++i)
        if (!std::isfinite(tools::load_element(info.type, array, i)))
            throw std::runtime_error{fmt::format("element {} of {} is unwritten or not finite", i, count)};
}

double peer_error_limit(DataType type, Math math) {
    switch (type) {
    case DataType::f32: return math == Math::tf32 ? 2e-3 : 1e-4;
    case DataType::f16:
    case DataType::bf16: return 2e-2;
    default: return 0;
    }
}

} // namespace

std::vector<Sample> take_samples(const Dims& shape, const std::function<Expected(const Dims&)>& reference, int count) {
    std::vector<Sample> samples;
    for (const Dims& index : choose_indices(shape, count))
        samples.push_back({index, reference(index)});
    return samples;
}

std::vector<double> values_at(std::span<const Sample> samples, const HostTensor& result) {
    std::vector<double> values;
    for (const Sample& sample : samples)
        values.push_back(result.at(sample.index));
    return values;
}

double unit_roundoff(DataType type) {
    switch (type) {
    case DataType::f32: return 0x1p-24;
    case DataType::f16: return 0x1p-11;
    case DataType::bf16: return 0x1p-8;
    default: return 0;
    }
}

double summation_error(std::int64_t terms) {
    // The constant makes it the worst case for sums too short for statistics.
    return 2 * (std::sqrt(static_cast<double>(terms)) + 4) * unit_roundoff(DataType::f32);
}

double relative_error(std::span<const Sample> samples, std::span<const double> values) {
    if (values.size() != samples.size())
        throw std::runtime_error{fmt::format("{} values for {} samples", values.size(), samples.size())};
    double error = 0;
    double norm = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        error = std::hypot(error, values[i] - samples[i].expected.value);
        norm = std::hypot(norm, samples[i].expected.value);
    }
    return error == 0 ? 0 : error / norm;
}

void check_ours(std::span<const Sample> samples, const HostTensor& result) {
    check_all_finite(result);
    const DataType type = result.info().type;
    for (const auto& [index, expected] : samples) {
        const double rounding = unit_roundoff(type) * (std::abs(expected.value) + expected.tolerance) +
                                (type == DataType::f16 ? smallest_half / 2 : 0);
        const double tolerance = expected.tolerance + rounding;
        if (const double value = result.at(index); !(std::abs(value - expected.value) <= tolerance))
            throw std::runtime_error{fmt::format("wrong result at {}: {:.8g}, expected {:.8g} within {:.2g}",
                                                 to_string(index), value, expected.value, tolerance)};
    }
}

double check_peer(std::span<const Sample> samples, std::span<const double> values, DataType type, Math math) {
    const double error = relative_error(samples, values), limit = peer_error_limit(type, math);
    if (!(error <= limit))
        throw std::runtime_error{fmt::format("wrong result: relative error {:.2g}, over {:.2g}", error, limit)};
    return error;
}

} // namespace cleat::bench
