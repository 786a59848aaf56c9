#include "problems/makers.hpp"

#include "problems/encoder_reference.hpp"

#include <cmath>
#include <random>
#include <set>

namespace cleat::bench {
namespace {

constexpr std::int64_t vocabulary = 30522;
constexpr std::int64_t most_tokens = 512;
constexpr std::int64_t width = 384;
constexpr std::int64_t expanded = 4 * width;

Tensors seeded_weights() {
    Tensors tensors;
    const auto add = [&](const std::string& name, const Dims& shape, double limit) {
        tensors.emplace(name, HostTensor::random({shape, DataType::f32}, tensors.size(), limit));
    };
    // The limits keep the variance at about 1.
    const auto add_product = [&](const std::string& name, std::int64_t in, std::int64_t out) {
        add(name + ".weights", {in, out}, std::sqrt(3 / static_cast<double>(in)));
        add(name + ".bias", {out}, 0.1);
    };
    const auto add_norm = [&](const std::string& name) {
        add(name + ".weights", {width}, std::sqrt(3));
        add(name + ".bias", {width}, 0.1);
    };

    add("words", {vocabulary, width}, 1);
    add("types", {2, width}, 0.1);
    add("positions", {most_tokens, width}, 1);
    add_norm("norm");
    for (std::int64_t layer = 0; layer < encoder_layers; ++layer) {
        const std::string prefix = std::to_string(layer) + '.';
        for (const char* name : {"query", "key", "value", "merge"})
            add_product(prefix + name, width, width);
        add_norm(prefix + "attention_norm");
        add_product(prefix + "expand", width, expanded);
        add_product(prefix + "reduce", expanded, width);
        add_norm(prefix + "output_norm");
    }
    return tensors;
}

/// Each sequence is a pair of texts, which together fill at least half of it. The rest is padding.
Tensors texts(std::int64_t batch, std::int64_t tokens) {
    std::mt19937 engine{1};
    const auto below = [&](std::int64_t end) { return static_cast<std::int32_t>(engine() % end); };
    std::vector<std::int32_t> ids, mask, types;
    for (std::int64_t n = 0; n < batch; ++n) {
        const std::int64_t length = tokens - below((tokens + 1) / 2);
        for (std::int64_t token = 0; token < tokens; ++token) {
            ids.push_back(token < length ? below(vocabulary) : 0);
            mask.push_back(token < length);
            types.push_back(token < length && 2 * token >= length);
        }
    }
    const TensorInfo info{{batch, tokens}, DataType::s32};
    return {{"input_ids", HostTensor::of(info, ids)},
            {"attention_mask", HostTensor::of(info, mask)},
            {"token_type_ids", HostTensor::of(info, types)}};
}

} // namespace

Problem minilm_problem(const nlohmann::json& fields, DataType type) {
    const std::int64_t batch = fields.at("batch"), tokens = fields.at("tokens");
    if (type != DataType::f32 || batch < 1 || tokens < 1 || tokens > most_tokens)
        throw std::invalid_argument{"MiniLM takes f32, a positive batch, and from 1 to 512 tokens"};

    const std::int64_t products_per_token = encoder_layers * width * (4 * width + 2 * expanded + 2 * tokens);
    Problem problem{.inputs = seeded_weights(),
                    .output = {{batch, tokens, width}, type},
                    .build = nullptr,
                    .flops = 2 * static_cast<double>(batch * tokens * products_per_token)};
    problem.inputs.merge(texts(batch, tokens));
    problem.idle_bytes = problem.inputs.at("words").bytes().size() + problem.inputs.at("positions").bytes().size();

    // Only `check_peer` judges these, so they need no tolerances.
    for (const std::int64_t n : std::set{std::int64_t{}, batch - 1}) {
        const std::vector<std::vector<double>> encoding = reference_encoding(problem.inputs, n);
        const auto reference = [&](const Dims& index) { return Expected{encoding[index[0]][index[1]]}; };
        for (const auto& [index, expected] : take_samples({tokens, width}, reference))
            problem.samples.push_back({{n, index[0], index[1]}, expected});
    }
    return problem;
}

} // namespace cleat::bench
