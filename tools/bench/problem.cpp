// One function for each operator. To measure another, add one here and one in a peer's script.
#include "problem.hpp"

#include "encoder.hpp"
#include "gemm.hpp"
#include "lstm.hpp"
#include "network.hpp"
#include "vision/vision.hpp"

#include <cleat/cleat.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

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

Problem conv2d(const Fields& fields, DataType type) {
    const std::int64_t size = fields.at("size"), in = fields.at("in"), out = fields.at("out");
    const std::int64_t groups = fields.at("groups"), group_in = in / std::max<std::int64_t>(groups, 1);
    const Window window{fields};
    Problem problem =
        single(Conv2d::declaration(),
               {{Slot::src, TensorInfo::channels_last({fields.at("batch"), in, size, size}, type)},
                {Slot::weights, TensorInfo{{out, group_in, window.kernel, window.kernel}, type}.as_constant()}},
               Conv2dOptions{.strides = Dims(2, window.stride), .pads = Dims(4, window.pad), .group = groups});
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

Problem deconv2d(const Fields& fields, DataType type) {
    const std::int64_t size = fields.at("size"), in = fields.at("in"), out = fields.at("out");
    const Window window{fields};
    Problem problem = single(Deconv2d::declaration(),
                             {{Slot::src, TensorInfo::channels_last({fields.at("batch"), in, size, size}, type)},
                              {Slot::weights, TensorInfo{{in, out, window.kernel, window.kernel}, type}.as_constant()}},
                             Deconv2dOptions{.strides = Dims(2, window.stride), .pads = Dims(4, window.pad)});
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
Problem locally_connected(const Fields& fields, DataType type) {
    const std::int64_t size = fields.at("size"), in = fields.at("in"), out = fields.at("out");
    const Window window{fields};
    const std::int64_t side = (size + 2 * window.pad - window.kernel) / std::max<std::int64_t>(window.stride, 1) + 1;
    Problem problem =
        single(LocallyConnected::declaration(),
               {{Slot::src, TensorInfo::channels_last({fields.at("batch"), in, size, size}, type)},
                {Slot::weights, TensorInfo{{side * side, out, in, window.kernel, window.kernel}, type}.as_constant()}},
               LocallyConnectedOptions{.strides = Dims(2, window.stride), .pads = Dims(4, window.pad)});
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

Problem pool2d(const Fields& fields, DataType type) {
    const Window window{fields};
    Problem problem = single(Pool2d::declaration(), {{Slot::src, TensorInfo::channels_last(fields.at("shape"), type)}},
                             Pool2dOptions{.kernel_shape = Dims(2, window.kernel),
                                           .strides = Dims(2, window.stride),
                                           .pads = Dims(4, window.pad)});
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

Problem softmax(const Fields& fields, DataType type) {
    constexpr double limit = 4;
    // Each exponential is good to 4 ulp, and its argument, which reaches twice the limit, to one.
    const double exp_error = 2 * (4 + 2 * limit) * unit_roundoff(DataType::f32);
    const Dims shape = fields.at("shape");
    const std::int64_t axis = fields.at("axis");
    Problem problem =
        single(Softmax::declaration(), {{Slot::src, {shape, type}}}, SoftmaxOptions{.axis = axis}, {limit});
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(shape, [&](const Dims& at) {
        const Expected sum = sum_along(src, axis, at, [](double x) { return std::exp(x); });
        const double value = std::exp(src.at(at)) / sum.value;
        return Expected{value, value * (sum.tolerance / sum.value + 2 * exp_error)};
    });
    return problem;
}

Problem reduce(const Fields& fields, DataType type) {
    const std::int64_t axis = fields.at("axis");
    Problem problem =
        single(Reduce::declaration(), {{Slot::src, {fields.at("shape"), type}}}, ReduceOptions{.axes = {axis}});
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(
        problem.output.shape, [&](const Dims& at) { return sum_along(src, axis, at, [](double x) { return x; }); });
    return problem;
}

Problem l2_normalize(const Fields& fields, DataType type) {
    // The square root is good to 3 ulp, and the division to another 3.
    const double scaling_error = 2 * (3 + 3) * unit_roundoff(DataType::f32);
    const std::int64_t axis = fields.at("axis");
    Problem problem =
        single(L2Normalize::declaration(), {{Slot::src, {fields.at("shape"), type}}}, L2NormalizeOptions{.axis = axis});
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        const Expected squares = sum_along(src, axis, at, [](double x) { return x * x; });
        const double value = src.at(at) / std::sqrt(squares.value);
        return Expected{value, std::abs(value) * (squares.tolerance / squares.value / 2 + scaling_error)};
    });
    return problem;
}

Problem concatenate(const Fields& fields, DataType type) {
    const Dims shape = fields.at("shape");
    const std::int64_t axis = fields.at("axis"), length = shape.at(axis), inputs = fields.at("inputs");
    Operands operands;
    for (std::int64_t i = 0; i < inputs; ++i)
        operands.add(Slot::src[i], {shape, type});
    Problem problem = single(Concatenate::declaration(), operands, ConcatenateOptions{axis});
    problem.samples = take_samples(problem.output.shape, [&](Dims at) {
        const HostTensor& src = problem.inputs.at(to_string(Slot::src[at[axis] / length]));
        at[axis] %= length;
        return Expected{src.at(at)};
    });
    return problem;
}

Problem permute(const Fields& fields, DataType type) {
    const Dims perm = fields.at("perm");
    Problem problem = single(Permute::declaration(), {{Slot::src, {fields.at("shape"), type}}}, PermuteOptions{perm});
    const HostTensor& src = problem.inputs.at("src");
    problem.samples = take_samples(problem.output.shape, [&](const Dims& at) {
        Dims from(at.size());
        for (std::size_t axis = 0; axis < at.size(); ++axis)
            from[perm[axis]] = at[axis];
        return Expected{src.at(from)};
    });
    return problem;
}

const std::map<std::string_view, Problem (*)(const Fields&, DataType)> makers{
    {"concatenate", concatenate},
    {"conv2d", conv2d},
    {"deconv2d", deconv2d},
    {"gemm", gemm_problem},
    {"gemm_lowp", gemm_problem},
    {"l2_normalize", l2_normalize},
    {"locally_connected", locally_connected},
    {"lstm", lstm_problem},
    {"permute", permute},
    {"pool2d", pool2d},
    {"reduce", reduce},
    {"minilm", minilm_problem},
    {"resnet50", resnet50_problem},
    {"softmax", softmax},
};

const std::map<std::string_view, Problem (*)(const Fields&)> vision_makers{
    {"hog_multi_detection", people_problem},
    {"image_convolution", filter_problem},
    {"optical_flow", tracking_problem},
};

Problem assemble(const Declaration& declaration, const Operands& operands, const Tensors& inputs,
                 const TensorInfo& output, const std::any& options) {
    const Call call{&declaration, operands, options};
    const auto build = [=](const Device& device, const std::string& variant) {
        const Operator op = call.configure(device.context.with_variant(variant));
        TensorPack pack;
        std::vector<cl::Buffer> buffers;
        for (const auto& [name, tensor] : inputs)
            pack.add(Slot{name}, {buffers.emplace_back(device.write(tensor))()});
        return Runner{device, op, pack, buffers};
    };
    return {.inputs = inputs, .output = output, .build = build, .call = call, .variants = declaration.variants};
}

} // namespace

std::size_t Problem::bytes() const {
    std::size_t total = output.bytes();
    for (const auto& [name, tensor] : inputs)
        total += tensor.bytes().size();
    return total;
}

Problem single(const Declaration& declaration, Operands operands, const std::any& options, Limits limits) {
    operands.add(Slot::dst, TensorInfo{declaration.infer(operands, options).at(Slot::dst)});
    Tensors inputs;
    for (const auto& [slot, info] : operands)
        if (slot != Slot::dst)
            inputs.emplace(slot.name(),
                           HostTensor::random(info, inputs.size(), info.constant ? limits.constant : limits.variable));
    return assemble(declaration, operands, inputs, operands.at(Slot::dst), options);
}

Problem on_inputs(const Declaration& declaration, const Tensors& inputs, const std::any& options) {
    Operands operands;
    for (const auto& [name, tensor] : inputs)
        operands.add(Slot{name}, tensor.info());
    const Operands outputs = declaration.infer(operands, options);
    return assemble(declaration, operands.add(outputs), inputs, outputs.begin()->info, options);
}

bool is_available(const Workload& workload) {
    // An operator that is in the catalog but not here fails its rows, so that it cannot go unmeasured.
    return makers.contains(workload.op) ||
           std::ranges::any_of(catalog(), [&](const Declaration* known) { return known->name == workload.op; });
}

bool is_vision(const Workload& workload) { return vision_makers.contains(workload.op); }

bool is_provider_row(const Workload& workload) { return workload.fields.contains("transfers"); }

Problem make_problem(const Workload& workload) {
    if (is_vision(workload))
        return vision_makers.at(workload.op)(workload.fields);
    const auto maker = makers.find(workload.op);
    if (maker == makers.end())
        throw std::runtime_error{"the benchmark has no problem for " + workload.op};
    if (workload.fields.contains("math") &&
        ((workload.op != "gemm" && workload.op != "minilm") || workload.type != "f32"))
        throw std::runtime_error{"the benchmark takes a math option only for gemm and minilm in f32"};
    return maker->second(workload.fields, parse_data_type(workload.type));
}

} // namespace cleat::bench
