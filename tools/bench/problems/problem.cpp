// The right answer for each operator. To measure another, add it here, in workload_call.cpp and to a peer.
#include "problems/problem.hpp"

#include "problems/makers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace cleat::bench {
namespace {

using Fields = nlohmann::json;

/// A square window that slides over NCHW.
struct Window {
    explicit Window(const Fields& fields)
        : kernel{fields.at("kernel")}, stride{fields.at("stride")}, pad{fields.at("pad")} {}

    /// Calls `visit(y, x, row, column)` for each of the window's places at `output` that is inside `src`.
    template <class Visit>
    void for_each(const Dims& output, const HostTensor& src, const Visit& visit) const {
        for (std::int64_t row = 0; row < kernel; ++row)
            for (std::int64_t column = 0; column < kernel; ++column) {
                const std::int64_t y = output[2] * stride - pad + row;
                const std::int64_t x = output[3] * stride - pad + column;
                if (y >= 0 && y < src.info().shape[2] && x >= 0 && x < src.info().shape[3])
                    visit(y, x, row, column);
            }
    }

    /// The same for the transposed window: each place of `src` whose own window covers `output`.
    template <class Visit>
    void for_each_transposed(const Dims& output, const HostTensor& src, const Visit& visit) const {
        for (std::int64_t y = 0; y < src.info().shape[2]; ++y)
            for (std::int64_t x = 0; x < src.info().shape[3]; ++x) {
                const std::int64_t row = output[2] + pad - y * stride;
                const std::int64_t column = output[3] + pad - x * stride;
                if (row >= 0 && row < kernel && column >= 0 && column < kernel)
                    visit(y, x, row, column);
            }
    }

    std::int64_t kernel, stride, pad;
};

Problem conv2d(const Workload& workload) {
    Problem problem = single(workload);
    const std::int64_t out = workload.fields.at("out"), groups = workload.fields.at("groups");
    const std::int64_t group_in = workload.fields.at("in").get<std::int64_t>() / groups;
    const Window window{workload.fields};
    if (const bool depthwise = groups > 1 && group_in == 1; !depthwise)
        problem.flops = 2.0 * static_cast<double>(problem.output.elements() * group_in * window.kernel * window.kernel);
    const HostTensor &src = problem.inputs.at("src"), &weights = problem.inputs.at("weights");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        const std::int64_t first_channel = at[1] / (out / groups) * group_in;
        DotProduct dot;
        window.for_each(at, src, [&](std::int64_t y, std::int64_t x, std::int64_t row, std::int64_t column) {
            for (std::int64_t c = 0; c < group_in; ++c)
                dot.add(src.at({at[0], first_channel + c, y, x}) * weights.at({at[1], c, row, column}));
        });
        return dot.expected();
    });
    return problem;
}

Problem deconv2d(const Workload& workload) {
    Problem problem = single(workload);
    const std::int64_t in = workload.fields.at("in"), out = workload.fields.at("out");
    const Window window{workload.fields};
    const HostTensor &src = problem.inputs.at("src"), &weights = problem.inputs.at("weights");
    problem.flops = 2.0 * static_cast<double>(src.info().elements() * out * window.kernel * window.kernel);
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        DotProduct dot;
        window.for_each_transposed(at, src, [&](std::int64_t y, std::int64_t x, std::int64_t row, std::int64_t column) {
            for (std::int64_t c = 0; c < in; ++c)
                dot.add(src.at({at[0], c, y, x}) * weights.at({c, at[1], row, column}));
        });
        return dot.expected();
    });
    return problem;
}

/// It counts as bound by memory, because a picture uses each weight once.
Problem locally_connected(const Workload& workload) {
    Problem problem = single(workload);
    const std::int64_t in = workload.fields.at("in"), side = problem.output.shape.back();
    const Window window{workload.fields};
    const HostTensor &src = problem.inputs.at("src"), &weights = problem.inputs.at("weights");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        const std::int64_t pixel = at[2] * side + at[3];
        DotProduct dot;
        window.for_each(at, src, [&](std::int64_t y, std::int64_t x, std::int64_t row, std::int64_t column) {
            for (std::int64_t c = 0; c < in; ++c)
                dot.add(src.at({at[0], c, y, x}) * weights.at({pixel, at[1], c, row, column}));
        });
        return dot.expected();
    });
    return problem;
}

Problem pool2d(const Workload& workload) {
    Problem problem = single(workload);
    const Window window{workload.fields};
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        double largest = -std::numeric_limits<double>::infinity();
        window.for_each(at, src, [&](std::int64_t y, std::int64_t x, std::int64_t, std::int64_t) {
            largest = std::max(largest, src.at({at[0], at[1], y, x}));
        });
        return Expected{largest};
    });
    return problem;
}

/// The sum of `term(x)` over the line of `src` that runs along `axis` through `index`.
Expected sum_along(const HostTensor& src, std::int64_t axis, Dims index, double (*term)(double)) {
    DotProduct sum;
    for (index.at(axis) = 0; index[axis] < src.info().shape[axis]; ++index[axis])
        sum.add(term(src.at(index)));
    return sum.expected();
}

Problem softmax(const Workload& workload) {
    constexpr double limit = 4;
    // Each exponential is good to 4 ulp, and its argument, which reaches twice the limit, to one.
    const double exp_error = 2 * (4 + 2 * limit) * unit_roundoff(DataType::f32);
    Problem problem = single(workload, {limit});
    const std::int64_t axis = workload.fields.at("axis");
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        const Expected sum = sum_along(src, axis, at, [](double x) { return std::exp(x); });
        const double value = std::exp(src.at(at)) / sum.value;
        return Expected{value, value * (sum.tolerance / sum.value + 2 * exp_error)};
    });
    return problem;
}

Problem reduce(const Workload& workload) {
    Problem problem = single(workload);
    const std::int64_t axis = workload.fields.at("axis");
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(
        problem.output.shape, [&](const Dims& at) { return sum_along(src, axis, at, [](double x) { return x; }); });
    return problem;
}

Problem l2_normalize(const Workload& workload) {
    // The square root is good to 3 ulp, and the division to another 3.
    const double scaling_error = 2 * (3 + 3) * unit_roundoff(DataType::f32);
    Problem problem = single(workload);
    const std::int64_t axis = workload.fields.at("axis");
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        const Expected squares = sum_along(src, axis, at, [](double x) { return x * x; });
        const double value = src.at(at) / std::sqrt(squares.value);
        return Expected{value, std::abs(value) * (squares.tolerance / squares.value / 2 + scaling_error)};
    });
    return problem;
}

Problem attention(const Workload& workload) {
    Problem problem = single(workload, {2});
    const HostTensor &q = problem.inputs.at("q"), &k = problem.inputs.at("k"), &v = problem.inputs.at("v");
    const Dims &shape = q.info().shape, &cache = k.info().shape;
    const bool is_causal = workload.fields.value("causal", false);
    problem.flops = (is_causal ? 2.0 : 4.0) * static_cast<double>(q.info().elements() * cache[2]);
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        const std::int64_t size = shape[3], query = ((at[0] * shape[1] + at[1]) * shape[2] + at[2]) * size;
        const std::int64_t first = (at[0] * cache[1] + at[1] / (shape[1] / cache[1])) * cache[2] * size;
        double total = 0;
        DotProduct sum;
        for (std::int64_t key = 0; key < cache[2] - (is_causal ? shape[2] - 1 - at[2] : 0); ++key) {
            double score = 0;
            for (std::int64_t i = 0; i < size; ++i)
                score += q.element(query + i) * k.element(first + key * size + i);
            const double weight = std::exp(score / std::sqrt(size));
            total += weight;
            sum.add(weight * v.element(first + key * size + at[3]));
        }
        // Tensor cores take the weights in the type of v.
        const double weight_error = unit_roundoff(v.info().type) + 8 * summation_error(size);
        return Expected{sum.sum() / total, (sum.expected().tolerance + weight_error * sum.magnitude()) / total};
    });
    return problem;
}

/// The scripts make its weights and its reference: see peers/scripts/models.py.
Problem model(const Workload& /*workload*/) { return {.inputs = {}, .output = {}, .build = {}, .pipeline = true}; }

Problem concatenate(const Workload& workload) {
    Problem problem = single(workload);
    const std::int64_t axis = workload.fields.at("axis");
    const std::int64_t length = workload.fields.at("shape").at(axis);
    problem.samples = take_samples(problem.output.shape, [&](Dims at) {
        const HostTensor& src = problem.inputs.at(to_string(Slot::src[at[axis] / length]));
        at[axis] %= length;
        return Expected{src.at(at)};
    });
    return problem;
}

Problem permute(const Workload& workload) {
    Problem problem = single(workload);
    const Dims perm = workload.fields.at("perm");
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        Dims from(at.size());
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            from[perm[axis]] = at[axis];
        return Expected{src.at(from)};
    });
    return problem;
}

const std::map<std::string_view, Problem (*)(const Workload&)> makers{
    {"attention", attention},
    {"concatenate", concatenate},
    {"conv2d", conv2d},
    {"deconv2d", deconv2d},
    {"gemm", gemm_problem},
    {"gemm_blockwise", gemm_blockwise_problem},
    {"gemm_lowp", gemm_problem},
    {"llm", llm_problem},
    {"l2_normalize", l2_normalize},
    {"locally_connected", locally_connected},
    {"lstm", lstm_problem},
    {"model", model},
    {"permute", permute},
    {"pool2d", pool2d},
    {"reduce", reduce},
    {"softmax", softmax},
};

const std::map<std::string_view, Problem (*)(const Fields&, DataType)> network_makers{
    {"minilm", minilm_problem},
    {"resnet50", resnet50_problem},
};

const std::map<std::string_view, Problem (*)(const Fields&)> vision_makers{
    {"hog_multi_detection", people_problem},
    {"image_convolution", filter_problem},
    {"optical_flow", tracking_problem},
};

Problem assemble(const OperatorCall& call, const Tensors& inputs, const TensorInfo& output) {
    const auto build = [=](const Device& device, const std::string& variant) {
        const Operator op = call.configure(device.context.with_variant(variant));
        TensorPack pack;
        std::vector<cl::Buffer> buffers;
        for (const auto& [name, tensor] : inputs)
            pack.add(Slot{name}, {buffers.emplace_back(device.write(tensor))()});
        return Runner{device, op, pack, buffers};
    };
    return {.inputs = inputs, .output = output, .build = build, .call = call, .variants = call.declaration->variants};
}

} // namespace

std::size_t Problem::bytes() const {
    std::size_t total = output.bytes();
    for (const auto& [name, tensor] : inputs)
        total += tensor.bytes().size();
    return total;
}

Problem single(const Workload& row, Limits limits) {
    const OperatorCall call = call_of(row);
    Tensors inputs;
    for (const auto& [slot, info] : call.operands)
        if (slot != Slot::dst)
            inputs.emplace(slot.name(),
                           HostTensor::random(info, inputs.size(), info.constant ? limits.constant : limits.variable));
    return assemble(call, inputs, call.operands.at(Slot::dst));
}

Problem on_inputs(const Declaration& declaration, const Tensors& inputs, const std::any& options, Slot unwanted) {
    Operands operands;
    for (const auto& [name, tensor] : inputs)
        operands.add(Slot{name}, tensor.info());
    const Operands outputs = declaration.infer(operands, options);
    for (const auto& [slot, info] : outputs)
        if (slot != unwanted)
            operands.add(slot, info);
    return assemble({&declaration, operands, options}, inputs, outputs.begin()->info);
}

bool is_vision(const Workload& workload) { return vision_makers.contains(workload.op); }

bool is_network(const Workload& workload) { return network_makers.contains(workload.op); }

bool is_provider_row(const Workload& workload) { return workload.fields.contains("transfers"); }

Problem make_problem(const Workload& workload) {
    if (is_vision(workload))
        return vision_makers.at(workload.op)(workload.fields);
    if (workload.fields.contains("math") &&
        ((workload.op != "gemm" && workload.op != "minilm") || workload.type != "f32"))
        throw std::runtime_error{"the benchmark takes a math option only for gemm and minilm in f32"};
    if (is_network(workload))
        return network_makers.at(workload.op)(workload.fields, parse_data_type(workload.type));
    if (workload.name.starts_with("operators/"))
        return operator_problem(workload);
    if (!makers.contains(workload.op))
        throw std::runtime_error{"the benchmark has no problem for " + workload.op};
    return makers.at(workload.op)(workload);
}

} // namespace cleat::bench
