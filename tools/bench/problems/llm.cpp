#include "examples/llama/model.hpp"
#include "memory_watch.hpp"
#include "problems/makers.hpp"

#include <fmt/core.h>

#include <cmath>

namespace cleat::bench {
namespace {

// Each weight is a whole number of its block's steps, and each block starts at -8 of them, so 4 bits hold it exactly.
constexpr const char* weights_source = R"(
uint scramble(uint x) {
    x = (x ^ x >> 16) * 0x45D9F3B;
    x = (x ^ x >> 16) * 0x45D9F3B;
    return x ^ x >> 16;
}

kernel void seeded_weights(global half* weights, uint seed, float step, float mean) {
    const uint i = get_global_id(0);
    const int steps = i % 32 == 0 ? -8 : (int)(scramble(i + seed) % 15) - 7;
    vstore_half(mean + steps * (scramble(i / 32 + seed) & 256 ? step : -step), i, weights);
})";

/// Decoding is timed over so many steps, whose mean context is the row's.
constexpr std::int64_t timed_steps = 32;

/// By its name, so that the order of loading does not matter.
cl_uint seed_of(const std::string& name) {
    cl_uint seed = 0;
    for (const char letter : name)
        seed = seed * 65599 + static_cast<cl_uint>(letter);
    return seed;
}

llama::Model seeded_model(const Device& device, const Workload& workload) {
    const nlohmann::json& fields = workload.fields;
    const std::int64_t context = fields.at("context"), width = fields.at("width"), heads = fields.at("heads");
    llama::Config config{fields.at("layers"), width, heads, fields.at("kv_heads"), width / heads, fields.at("inner"),
                         fields.at("words")};
    config.ties_embeddings = true;
    config.capacity = context + timed_steps / 2;
    config.bits = workload.type == "q4" ? 4 : 16;
    for (std::int64_t i = 0; i < config.head_size; i += 2)
        config.frequencies.push_back(std::pow(500000, -static_cast<double>(i) / static_cast<double>(config.head_size)));

    const cl::Program program{device.opencl, weights_source};
    program.build("-cl-std=CL1.2");
    cl::KernelFunctor<cl::Buffer, cl_uint, float, float> fill{program, "seeded_weights"};
    cl::CommandQueue queue = device.queue;
    return {device, config, context, [&](const llama::Weight& weight, std::size_t /*index*/, std::size_t /*count*/) {
                const TensorInfo info{weight.shape, llama::float_type};
                const bool is_matrix = info.rank() == 2;
                const double step = is_matrix ? std::exp2(-std::ceil(std::log2(weight.shape[1]) / 2) - 2) : 0x1p-5;
                cl::Buffer values = device.allocate(info.bytes());
                fill({queue, cl::NDRange(info.elements())}, values, seed_of(weight.name), static_cast<float>(step),
                     is_matrix ? 0 : 1)
                    .wait();
                return values;
            }};
}

HostTensor logits_of(const llama::Conversation& conversation) {
    const std::vector<float> logits = conversation.logits();
    const std::span bytes = std::as_bytes(std::span{logits});
    return {{{std::ssize(logits)}, DataType::f32}, {bytes.begin(), bytes.end()}};
}

void check_logits(const HostTensor& logits, const HostTensor& others, double limit, std::string_view whose) {
    double errors = 0, squares = 0;
    for (std::int64_t i = 0; i < logits.info().elements(); ++i) {
        errors += std::pow(logits.element(i) - others.element(i), 2);
        squares += std::pow(others.element(i), 2);
    }
    if (const double error = std::sqrt(errors / squares); !(error <= limit))
        throw std::runtime_error{fmt::format("the logits differ from {} by {:.2g}, over {}", whose, error, limit)};
}

/// While the weights are packed, they exist twice.
bool fits(const Device& device, const nlohmann::json& fields) {
    const double width = fields.at("width"), inner = fields.at("inner"), layers = fields.at("layers"),
                 words = fields.at("words");
    const double bytes = 2 * width * (layers * (4 * width + 3 * inner) + words);
    return 2 * bytes < static_cast<double>(device.device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
}

/// The weights as a checkpoint has them, one conversation's caches, and the larger of the two stages' arenas.
std::size_t least_bytes(const llama::Model& model) {
    const Operator& decode = model.decode.op;
    std::size_t bytes = 0;
    for (const auto& [slot, info] : decode.inputs())
        bytes += slot != llama::Network::cos && slot != llama::Network::sin ? info.bytes() : 0;
    for (const Slot cache : decode.states())
        bytes += decode.outputs().at(cache).bytes();
    const auto arena_of = [](const Operator& op) { return total_size(op.workspace(), MemoryLifetime::Temporary); };
    return bytes + std::max(arena_of(decode), arena_of(model.prefill.op));
}

Measurement measure_llm(const Device& device, const Workload& workload) {
    const MemoryWatch memory_watch;
    const llama::Model model = seeded_model(device, workload);
    llama::Conversation conversation{model, 0};
    std::vector<std::int64_t> prompt(model.chunk);
    for (std::int64_t i = 0; i < model.chunk; ++i)
        prompt[i] = (i + 1) * 7919 % workload.fields.at("words").get<std::int64_t>();
    const std::span tokens{prompt};

    // The two stages have different kernels, so each checks the other.
    conversation.read(0, tokens);
    const HostTensor at_once = logits_of(conversation);
    conversation.read(0, tokens.first(tokens.size() - 1));
    conversation.step(tokens.back());
    const HostTensor stepwise = logits_of(conversation);
    check_logits(stepwise, at_once, 0.01, "those of the other stage");
    const double memory = static_cast<double>(memory_watch.bytes()) / static_cast<double>(least_bytes(model));

    const auto finish = [&] { conversation.queue().finish(); };
    if (workload.fields.at("stage") == "prefill")
        return {.us = device.timing.measure([&] { conversation.read(0, tokens); }, finish),
                .results = {{"logits", at_once}},
                .launches = model.prefill.op.stats().run_launches,
                .memory = memory};
    std::vector<double> times;
    while (std::ssize(times) < device.timing.samples) {
        conversation.read(model.chunk - timed_steps / 2 - 1, tokens.last(1));
        finish();
        const Stopwatch watch;
        for (std::int64_t i = 0; i < timed_steps; ++i)
            conversation.step();
        finish();
        times.push_back(watch.us() / timed_steps);
    }
    return {.us = median(times),
            .results = {{"logits", stepwise}},
            .launches = model.decode.op.stats().run_launches,
            .memory = memory};
}

} // namespace

Problem llm_problem(const Workload& workload) {
    // In 4 bits, the peer computes in bf16.
    const double limit = workload.type == "q4" ? 0.08 : 0.01;
    return {.inputs = {},
            .output = {},
            .build = {},
            .measure =
                [=](const Device& device) {
                    return fits(device, workload.fields) ? std::optional{measure_llm(device, workload)} : std::nullopt;
                },
            .compare =
                [=](const Tensors& ours, const Tensors& peer) {
                    check_logits(ours.at("logits"), peer.at("logits"), limit, "the peer's");
                },
            .pipeline = true};
}

} // namespace cleat::bench
