#include "problems/makers.hpp"

#include "common/elements.hpp"
#include "examples/resnet50/network.hpp"
#include "problems/network_reference.hpp"

#include <fmt/core.h>

#include <cmath>
#include <future>
#include <mutex>
#include <numeric>

namespace cleat::bench {
namespace {

constexpr double depth = 50;
constexpr double longest_sum = 3 * 3 * 512;
constexpr double flops_per_pixel = 8.18e9 / (224 * 224);

/// Picture `n` is the same in every batch and type, so that rows can share its reference.
std::vector<float> picture(std::int64_t n, std::int64_t size) {
    // Averaging makes all noise look alike at the logits, unless its strength differs.
    const double limit = 2 / std::sqrt(static_cast<double>(n + 1));
    return tools::to_floats(HostTensor::random({{size, size, 3}, DataType::f16}, n, limit).bytes(), DataType::f16);
}

HostTensor pictures(const resnet50::NetworkOptions& options) {
    std::vector<float> values;
    for (std::int64_t n = 0; n < options.batch; ++n)
        std::ranges::copy(picture(n, options.size), std::back_inserter(values));
    return {TensorInfo::channels_last({options.batch, 3, options.size, options.size}, options.type),
            tools::from_floats(values, options.type)};
}

std::shared_future<std::vector<double>> logits(std::int64_t n, std::int64_t size) {
    static std::map<Dims, std::shared_future<std::vector<double>>> known;
    static std::mutex mutex;
    const std::scoped_lock lock{mutex};
    auto& result = known[{n, size}];
    if (!result.valid())
        result = std::async(std::launch::async, [n, size] {
            const std::vector<float> values = picture(n, size);
            return reference_logits(resnet50_weights(), {size, 3, {values.begin(), values.end()}});
        });
    return result;
}

/// Every logit of the first picture and the last.
std::vector<Sample> logit_samples(const resnet50::NetworkOptions& options) {
    // Each layer sums in f32, then rounds its weights and its result. Over the layers these errors add like independent
    // ones, and the worst of a thousand logits is four deviations out.
    const double layer_error =
        std::sqrt(longest_sum) * unit_roundoff(DataType::f32) + std::sqrt(2.0) * unit_roundoff(options.type);
    const double relative_error = 4 * std::sqrt(depth) * layer_error;

    const std::int64_t last = options.batch - 1;
    std::vector<Sample> samples;
    for (const auto& [n, pending] :
         std::map{std::pair{std::int64_t{}, logits(0, options.size)}, std::pair{last, logits(last, options.size)}}) {
        const std::vector<double>& values = pending.get();
        const double rms =
            std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / resnet50::classes);
        for (std::int64_t i = 0; i < resnet50::classes; ++i)
            samples.push_back({{n, i}, {values[i], relative_error * rms}});
    }
    return samples;
}

Tensors layer_tensors() {
    Tensors tensors;
    const auto add_tensor = [&](const std::string& name, const Dims& shape, const std::vector<float>& values,
                                DataType type = DataType::f32) {
        tensors.emplace(name, HostTensor{{shape, type}, tools::from_floats(values, type)});
    };
    const auto add = [&](const std::string& name, const resnet50::Layer& layer) {
        add_tensor(name + ".weights", layer.shape, layer.weights);
        add_tensor(name + ".bias", {layer.shape[0]}, layer.bias);
        add_tensor(name + ".stride", {}, {static_cast<float>(layer.stride)}, DataType::s32);
    };
    add("stem", resnet50_weights().stem);
    for (std::size_t i = 0; i < resnet50_weights().blocks.size(); ++i) {
        const resnet50::Bottleneck& block = resnet50_weights().blocks[i];
        add(fmt::format("{}.reduce", i), block.reduce);
        add(fmt::format("{}.spatial", i), block.spatial);
        add(fmt::format("{}.expand", i), block.expand);
        if (block.shortcut)
            add(fmt::format("{}.shortcut", i), *block.shortcut);
    }
    add("classifier", resnet50_weights().classifier);
    return tensors;
}

Runner make_runner(const Device& device, const resnet50::NetworkOptions& options) {
    resnet50::Network network = resnet50::build_network(device, resnet50_weights(), options);
    network.constants.add(Slot::src, {network.buffers.emplace_back(device.write(pictures(options)))()});
    return {device, network.op, network.constants, network.buffers, network.prepared};
}

} // namespace

const resnet50::Weights& resnet50_weights() {
    static const resnet50::Weights seeded = resnet50::seeded_weights();
    return seeded;
}

Problem resnet50_problem(const nlohmann::json& fields, DataType type) {
    const resnet50::NetworkOptions options{.type = type, .batch = fields.at("batch"), .size = fields.at("size")};
    if (options.batch < 1 || options.size < 1)
        throw std::invalid_argument{"the batch and the size must be positive"};
    Problem problem{
        .inputs = layer_tensors(),
        .output = {{options.batch, resnet50::classes}, type},
        .build = [options](const Device& device, const std::string&) { return make_runner(device, options); },
        .samples = logit_samples(options),
        .flops = flops_per_pixel * static_cast<double>(options.batch * options.size * options.size)};
    // The weights are handed over in f32, and run in the row's type.
    for (const auto& [name, tensor] : problem.inputs)
        problem.idle_bytes += tensor.bytes().size() - tensor.info().elements() * size_of(type);
    problem.inputs.emplace("src", pictures(options));
    return problem;
}

Runner resnet50_runner(const Device& device, DataType type, std::int64_t batch) {
    return make_runner(device, {.type = type, .batch = batch});
}

} // namespace cleat::bench
