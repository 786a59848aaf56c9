#include "problems/encoder_reference.hpp"

#include "common/elements.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace cleat::bench {
namespace {

using Features = std::vector<double>;
using Tokens = std::vector<Features>;

constexpr double epsilon = 1e-12;

std::vector<float> floats(const HostTensor& tensor) { return tools::to_floats(tensor.bytes(), tensor.info().type); }

Tokens linear(const Tensors& inputs, const std::string& name, const Tokens& x) {
    const std::vector<float> weights = floats(inputs.at(name + ".weights")), bias = floats(inputs.at(name + ".bias"));
    Tokens y(x.size(), Features(bias.begin(), bias.end()));
    for (std::size_t token = 0; token < x.size(); ++token)
        for (std::size_t in = 0; in < x[token].size(); ++in)
            for (std::size_t out = 0; out < bias.size(); ++out)
                y[token][out] += x[token][in] * weights[in * bias.size() + out];
    return y;
}

Tokens normalize(const Tensors& inputs, const std::string& name, Tokens x) {
    const std::vector<float> scale = floats(inputs.at(name + ".weights")), bias = floats(inputs.at(name + ".bias"));
    const auto width = static_cast<double>(scale.size());
    for (Features& features : x) {
        const double mean = std::reduce(features.begin(), features.end()) / width;
        for (double& value : features)
            value -= mean;
        const double variance = std::inner_product(features.begin(), features.end(), features.begin(), 0.0) / width;
        for (std::size_t i = 0; i < features.size(); ++i)
            features[i] = features[i] / std::sqrt(variance + epsilon) * scale[i] + bias[i];
    }
    return x;
}

Tokens add(Tokens x, const Tokens& y) {
    for (std::size_t token = 0; token < x.size(); ++token)
        std::ranges::transform(x[token], y[token], x[token].begin(), std::plus{});
    return x;
}

Tokens gelu(Tokens x) {
    for (Features& features : x)
        for (double& value : features)
            value *= (1 + std::erf(value / std::numbers::sqrt2)) / 2;
    return x;
}

/// Only the tokens in `visible` are attended to.
Tokens attend(const Tokens& queries, const Tokens& keys, const Tokens& values,
              const std::vector<std::size_t>& visible) {
    const std::size_t width = queries.front().size(), head = width / encoder_heads;
    Tokens y(queries.size(), Features(width));
    for (std::size_t token = 0; token < y.size(); ++token)
        for (std::size_t first = 0; first < width; first += head) {
            const double* const query = &queries[token][first];
            double total = 0;
            for (const std::size_t other : visible) {
                const double score = std::inner_product(query, query + head, &keys[other][first], 0.0);
                const double weight = std::exp(score / std::sqrt(static_cast<double>(head)));
                total += weight;
                for (std::size_t i = first; i < first + head; ++i)
                    y[token][i] += weight * values[other][i];
            }
            for (std::size_t i = first; i < first + head; ++i)
                y[token][i] /= total;
        }
    return y;
}

} // namespace

Tokens reference_encoding(const Tensors& inputs, std::int64_t n) {
    const HostTensor &words = inputs.at("words"), &types = inputs.at("types"), &positions = inputs.at("positions");
    Tokens x;
    std::vector<std::size_t> visible;
    for (std::int64_t token = 0; token < inputs.at("input_ids").info().shape[1]; ++token) {
        const auto given = [&](const char* name) { return static_cast<std::int64_t>(inputs.at(name).at({n, token})); };
        if (given("attention_mask") != 0)
            visible.push_back(x.size());
        Features& features = x.emplace_back();
        for (std::int64_t i = 0; i < words.info().shape[1]; ++i)
            features.push_back(words.at({given("input_ids"), i}) + types.at({given("token_type_ids"), i}) +
                               positions.at({token, i}));
    }

    x = normalize(inputs, "norm", x);
    for (std::int64_t layer = 0; layer < encoder_layers; ++layer) {
        const std::string prefix = std::to_string(layer) + '.';
        const auto product = [&](const char* name, const Tokens& src) { return linear(inputs, prefix + name, src); };
        const Tokens attended = attend(product("query", x), product("key", x), product("value", x), visible);
        x = normalize(inputs, prefix + "attention_norm", add(product("merge", attended), x));
        x = normalize(inputs, prefix + "output_norm", add(product("reduce", gelu(product("expand", x))), x));
    }
    return x;
}

} // namespace cleat::bench
