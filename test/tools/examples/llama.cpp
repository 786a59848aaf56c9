// Conversations with a small model of the chat example. test_chat.py checks its results against a reference.
#include "examples/llama/model.hpp"
#include "spy/spy.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

#include <algorithm>
#include <future>
#include <random>
#include <set>

namespace cleat::test::llama_test {
namespace {

using Tokens = std::vector<std::int64_t>;

constexpr std::int64_t capacity = 24;

llama::Model small_model() {
    llama::Config config{
        .layers = 2, .width = 64, .heads = 4, .kv_heads = 2, .head_size = 16, .inner = 96, .words = 50};
    config.frequencies = {1, 0.5, 0.25, 0.1, 0.05, 0.02, 0.01, 0.001};
    config.capacity = capacity;
    config.bits = 4;
    config.sampling = {};
    return {runtime(), config, 4, [](const llama::Weight& weight, std::size_t index, std::size_t /*count*/) {
                // Halves of either sign, from 1/8 to 1/2.
                std::vector<std::uint16_t> values(TensorInfo{weight.shape, llama::float_type}.elements());
                std::ranges::generate(values, [random = std::mt19937{index}]() mutable {
                    return static_cast<std::uint16_t>(0x3000 | (random() & 0x87FF));
                });
                return runtime().upload(std::as_bytes(std::span{values}));
            }};
}

Tokens reply_of(llama::Conversation& conversation) {
    Tokens reply;
    conversation.generate([&](std::int64_t token) {
        reply.push_back(token);
        return true;
    });
    return reply;
}

Tokens converse(const llama::Model& model, std::int64_t seed) {
    llama::Conversation conversation{model, seed};
    conversation.read(0, Tokens{3, 1, 4, 1, 5, seed});
    return reply_of(conversation);
}

TEST_CASE("conversations share a model, and need nothing new from the first token to the last", "[llama][threads]") {
    const llama::Model model = small_model();
    std::vector<Tokens> alone;
    std::vector<std::future<Tokens>> together;
    for (std::int64_t seed = 0; seed < 8; ++seed)
        alone.push_back(converse(model, seed));
    for (std::int64_t seed = 0; seed < 8; ++seed)
        together.push_back(std::async(std::launch::async, converse, std::cref(model), seed));
    for (std::size_t i = 0; i < alone.size(); ++i)
        CHECK(together[i].get() == alone[i]);
    CHECK(std::set(alone.begin(), alone.end()).size() == alone.size());
    CHECK(std::ssize(alone[0]) == capacity - 6 + 1);

    llama::Conversation conversation{model, 0};
    CHECK_THROWS_WITH(conversation.read(0, Tokens(capacity + 1)), Catch::Contains("room for 24"));
    const Spy spy;
    conversation.read(0, Tokens{3, 1, 4, 1, 5, 0});
    CHECK(reply_of(conversation) == alone[0]);
    const std::set<std::string_view> transfers{"clEnqueueReadBuffer", "clEnqueueWriteBuffer", "clFlush",
                                               "clWaitForEvents"};
    for (const std::string_view call : std::set(spy.slow_calls.begin(), spy.slow_calls.end()))
        CHECK_THAT(std::vector(transfers.begin(), transfers.end()), Catch::VectorContains(call));
}

} // namespace
} // namespace cleat::test::llama_test
