// The right answers for the family `operators`, each in the form that its row has.
#include "problems/makers.hpp"

#include <cleat/index/non_max_suppression.hpp>
#include <cleat/vision/roi_align.hpp>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace cleat::bench {
namespace {

using Answers = std::function<Expected(const Dims&)>;

std::vector<double> row_of(const HostTensor& tensor, std::int64_t row) {
    std::vector<double> values(tensor.info().shape.back());
    for (std::int64_t i = 0; i < std::ssize(values); ++i)
        values[i] = tensor.element(row * std::ssize(values) + i);
    return values;
}

std::int64_t wrapped(double index, std::int64_t size) { return (static_cast<std::int64_t>(index) + size) % size; }

Answers running_sums(const Problem& problem) {
    return [&](const Dims& at) {
        DotProduct sum;
        for (std::int64_t i = 0; i <= at[1]; ++i)
            sum.add(problem.inputs.at("src").at({at[0], i}));
        return sum.expected();
    };
}

Answers greatest_elements(const Problem& problem) {
    return [&](const Dims& at) {
        std::vector<double> line = row_of(problem.inputs.at("src"), at[0]);
        std::ranges::nth_element(line, line.begin() + at[1], std::greater{});
        return Expected{line[at[1]]};
    };
}

Answers gathered_elements(const Problem& problem) {
    return [&](const Dims& at) {
        const HostTensor& src = problem.inputs.at("src");
        return Expected{src.at({at[0], wrapped(problem.inputs.at("indices").at(at), src.info().shape[1])})};
    };
}

Answers scattered_sums(const Problem& problem) {
    return [&](const Dims& at) {
        const std::vector<double> indices = row_of(problem.inputs.at("indices"), at[0]);
        DotProduct sum;
        sum.add(problem.inputs.at("src").at(at));
        for (std::int64_t i = 0; i < std::ssize(indices); ++i)
            if (wrapped(indices[i], problem.output.shape[1]) == at[1])
                sum.add(problem.inputs.at("updates").at({at[0], i}));
        return sum.expected();
    };
}

Answers nonzero_places(const Problem& problem) {
    const std::vector<double> src = row_of(problem.inputs.at("src"), 0);
    Dims places;
    for (std::int64_t i = 0; i < std::ssize(src); ++i)
        if (src[i] != 0)
            places.push_back(i);
    places.resize(src.size());
    return [places](const Dims& at) { return Expected{static_cast<double>(places[at[1]])}; };
}

double overlap_of(const std::vector<double>& a, const std::vector<double>& b) {
    double shared = 1, area_a = 1, area_b = 1;
    for (const int axis : {0, 1}) {
        const auto [a0, a1] = std::minmax(a[axis], a[axis + 2]);
        const auto [b0, b1] = std::minmax(b[axis], b[axis + 2]);
        shared *= std::max(std::min(a1, b1) - std::max(a0, b0), 0.0);
        area_a *= a1 - a0;
        area_b *= b1 - b0;
    }
    return shared / (area_a + area_b - shared);
}

Answers kept_boxes(const Problem& problem) {
    const auto options = std::any_cast<NonMaxSuppressionOptions>(problem.call.value().options);
    const HostTensor &boxes = problem.inputs.at("boxes"), &scores = problem.inputs.at("scores");
    std::vector<std::array<std::int64_t, 3>> rows;
    for (std::int64_t label = 0; label < scores.info().shape[1]; ++label) {
        const std::vector<double> own = row_of(scores, label);
        Dims order(own.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t box) { return own[box]; });
        const std::int64_t first = std::ssize(rows);
        for (const std::int64_t box : order)
            if (std::ssize(rows) - first < options.max_output_boxes_per_class &&
                std::none_of(rows.begin() + first, rows.end(), [&](const auto& kept) {
                    return overlap_of(row_of(boxes, kept[2]), row_of(boxes, box)) > options.iou_threshold;
                }))
                rows.push_back({0, label, box});
    }
    rows.resize(problem.output.shape[0]);
    return [rows](const Dims& at) { return Expected{static_cast<double>(rows[at[0]][at[1]])}; };
}

Answers counted(const Problem& /*problem*/) {
    return [](const Dims& at) { return Expected{static_cast<double>(at[0])}; };
}

Answers quantized_codes(const Problem& problem) {
    const HostTensor& src = problem.inputs.at("src");
    float lowest = 0, highest = 0;
    for (std::int64_t i = 0, count = src.info().elements(); i < count; ++i) {
        lowest = std::min(lowest, static_cast<float>(src.element(i)));
        highest = std::max(highest, static_cast<float>(src.element(i)));
    }
    const float scale = (highest - lowest) / 255, zero_point = std::nearbyint(-lowest / scale);
    return [&src, scale, zero_point](const Dims& at) {
        return Expected{std::clamp(std::nearbyint(static_cast<float>(src.at(at)) / scale) + zero_point, 0.0F, 255.0F)};
    };
}

Answers spectra(const Problem& problem) {
    return [&](const Dims& at) {
        const HostTensor& src = problem.inputs.at("src");
        const std::int64_t length = src.info().shape[1];
        double sum = 0;
        for (std::int64_t i = 0; i < length; ++i) {
            const double angle = -2 * std::numbers::pi * static_cast<double>(i * at[1]) / static_cast<double>(length);
            sum += src.at({at[0], i, 0}) * (at[2] == 0 ? std::cos(angle) : std::sin(angle));
        }
        return Expected{sum, summation_error(length) * std::sqrt(length)};
    };
}

/// The plane of `src` at (y, x), by a filter of that radius. Taps outside it take its edge.
Expected filtered(const HostTensor& src, std::int64_t image, std::int64_t channel, double y, double x, int radius) {
    const auto weight = [&](double offset) {
        constexpr double a = -0.75;
        const double d = std::abs(offset);
        return radius == 1 ? 1 - d : d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
    };
    const Dims& shape = src.info().shape;
    const auto top = static_cast<std::int64_t>(std::floor(y)), left = static_cast<std::int64_t>(std::floor(x));
    double sum = 0;
    for (std::int64_t row = top + 1 - radius; row <= top + radius; ++row)
        for (std::int64_t column = left + 1 - radius; column <= left + radius; ++column)
            sum += weight(y - static_cast<double>(row)) * weight(x - static_cast<double>(column)) *
                   src.at({image, channel, std::clamp<std::int64_t>(row, 0, shape[2] - 1),
                           std::clamp<std::int64_t>(column, 0, shape[3] - 1)});
    // Each coordinate is rounded a few times at the size of the plane, and neighbours differ by up to 2.
    return {sum, 16 * unit_roundoff(DataType::f32) * static_cast<double>(shape[3])};
}

Answers enlarged(const Problem& problem) {
    return [&](const Dims& at) {
        const HostTensor& src = problem.inputs.at("src");
        const auto place = [&](int axis) {
            return (static_cast<double>(at[axis]) + 0.5) * static_cast<double>(src.info().shape[axis]) /
                       static_cast<double>(problem.output.shape[axis]) -
                   0.5;
        };
        return filtered(src, at[0], at[1], place(2), place(3), 2);
    };
}

Answers sampled_grid(const Problem& problem) {
    return [&](const Dims& at) {
        const HostTensor &src = problem.inputs.at("src"), &grid = problem.inputs.at("grid");
        const auto place = [&](int axis) {
            return (grid.at({at[0], at[2], at[3], 3 - axis}) + 1) / 2 * static_cast<double>(src.info().shape[axis] - 1);
        };
        return filtered(src, at[0], at[1], place(2), place(3), 1);
    };
}

Answers aligned_regions(const Problem& problem) {
    return [&](const Dims& at) {
        const std::vector<double> region = row_of(problem.inputs.at("rois"), at[0]);
        const auto place = [&](int axis) {
            const double share =
                (static_cast<double>(at[axis]) + 0.5) / static_cast<double>(problem.output.shape[axis]);
            return std::lerp(region[3 - axis], region[5 - axis], share) - 0.5;
        };
        return filtered(problem.inputs.at("src"), 0, at[1], place(2), place(3), 1);
    };
}

Answers gated_states(const Problem& problem) {
    const HostTensor &src = problem.inputs.at("src"), &weights = problem.inputs.at("weights"),
                     &recurrence = problem.inputs.at("recurrence");
    const std::int64_t batch = src.info().shape[1], cells = problem.output.shape[3];
    const auto times = [](const HostTensor& matrix, std::int64_t row, const std::vector<double>& x) {
        return std::inner_product(x.begin(), x.end(), row_of(matrix, row).begin(), 0.0);
    };
    std::vector<std::vector<double>> states(batch, std::vector<double>(cells));
    for (std::int64_t row = 0; row < src.info().shape[0] * batch; ++row) {
        const std::vector<double> x = row_of(src, row), h = states[row];
        std::vector<double>& next = states.emplace_back();
        const auto gate = [&](std::int64_t unit) {
            return 1 / (1 + std::exp(-times(weights, unit, x) - times(recurrence, unit, h)));
        };
        for (std::int64_t cell = 0; cell < cells; ++cell) {
            const double candidate = std::tanh(times(weights, 2 * cells + cell, x) +
                                               gate(cells + cell) * times(recurrence, 2 * cells + cell, h));
            next.push_back(std::lerp(candidate, h[cell], gate(cell)));
        }
    }
    return [=](const Dims& at) {
        return Expected{states[(at[0] + 1) * batch + at[2]][at[3]], 4 * summation_error(2 * cells)};
    };
}

Answers convolved_volume(const Problem& problem) {
    return [&](const Dims& at) {
        const HostTensor& weights = problem.inputs.at("weights");
        const Dims& by = weights.info().strides;
        DotProduct sum;
        for (std::int64_t tap = 0; tap < by[0]; ++tap)
            sum.add(weights.element(at[1] * by[0] + tap) *
                    problem.inputs.at("src").at({at[0], tap / by[1], at[2] + tap % by[1] / by[2],
                                                 at[3] + tap % by[2] / by[3], at[4] + tap % by[3]}));
        return sum.expected();
    };
}

Answers pooled_volume(const Problem& problem) {
    return [&](const Dims& at) {
        double greatest = -HUGE_VAL;
        for (int tap = 0; tap < 8; ++tap)
            greatest = std::max(greatest, problem.inputs.at("src").at({at[0], at[1], 2 * at[2] + tap / 4,
                                                                       2 * at[3] + tap / 2 % 2, 2 * at[4] + tap % 2}));
        return Expected{greatest};
    };
}

void check_standard_normal(const Tensors& ours) {
    const std::vector<double> numbers = row_of(ours.at("dst"), 0);
    const auto count = static_cast<double>(numbers.size());
    const double mean = std::reduce(numbers.begin(), numbers.end()) / count;
    const double variance = std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) / count;
    if (!(std::abs(mean) + std::abs(variance - 1) < 12 / std::sqrt(count)))
        throw std::runtime_error{"the numbers are not standard normal"};
}

const std::map<std::string_view, Answers (*)(const Problem&)> references{
    {"conv3d", convolved_volume},
    {"cumsum", running_sums},
    {"dynamic_quantize", quantized_codes},
    {"fft", spectra},
    {"gather_elements", gathered_elements},
    {"grid_sample", sampled_grid},
    {"gru", gated_states},
    {"non_max_suppression", kept_boxes},
    {"nonzero", nonzero_places},
    {"pool3d", pooled_volume},
    {"range", counted},
    {"resize", enlarged},
    {"roi_align", aligned_regions},
    {"scatter", scattered_sums},
    {"top_k", greatest_elements},
};

HostTensor input_for(const Workload& workload, const Operand& input, std::uint64_t seed) {
    const TensorInfo& info = input.info;
    const auto width = static_cast<double>(workload.fields.value("src", Dims{1}).back());
    if (input.slot == RoiAlign::rois) {
        const HostTensor corners = HostTensor::random(info, seed, width / 2);
        std::vector<float> inside(info.elements());
        for (std::int64_t i = 0; i < info.elements(); ++i)
            inside[i] = static_cast<float>(std::abs(corners.element(i)) + (i % 4 < 2 ? 0 : width / 2));
        return HostTensor::of(info, inside);
    }
    if (input.slot == Slot::indices)
        return HostTensor::random(info, seed, workload.op == "roi_align" ? 0.5 : width);
    return HostTensor::random(info, seed, info.constant ? 1 / std::sqrt(width) : 1);
}

} // namespace

Problem operator_problem(const Workload& workload) {
    const OperatorCall call = call_of(workload);
    Tensors inputs;
    for (const Operand& operand : call.operands)
        if (std::ranges::count(call.declaration->inputs, operand.slot, &SlotInfo::slot) > 0)
            inputs.emplace(operand.slot.name(), input_for(workload, operand, inputs.size()));
    Problem problem = on_inputs(*call.declaration, inputs, call.options, Slot{workload.fields.value("without", "")});
    if (workload.op == "random")
        problem.check = check_standard_normal;
    else
        problem.samples = take_samples(problem.output.shape, references.at(workload.op)(problem));
    return problem;
}

} // namespace cleat::bench
