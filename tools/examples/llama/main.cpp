// The engine of chat.py, which has the files, the tokenizer and the terminal. They talk in lines of JSON:
//
//     in   the Config, with "device", "chunk" and "seed"
//     out  {"weight", "shape", "index", "count"} for each tensor, to which the answer is its f16 bytes
//     out  {"device"}, once it is ready
//     in   {"kept", "tokens", "stop", "most"}: a prompt, the tokens that end a reply, and the most that it may have
//     out  {"token"} for each, and then {}; or with a "most" of 0, {"logits"}
#include "common/errors.hpp"
#include "examples/llama/model.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <iostream>

namespace llama {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Config, layers, width, heads, kv_heads, head_size, inner, words, epsilon, window,
                                   ties_embeddings, has_qkv_bias, frequencies, capacity, bits)

namespace {

using nlohmann::json;

void send(const json& message) { std::cout << message << '\n' << std::flush; }

/// Null at the end.
json receive() {
    std::string line;
    return std::getline(std::cin, line) ? json::parse(line) : json{};
}

void reply(Conversation& conversation, const json& request) {
    const std::vector<std::int64_t> tokens = request.at("tokens"), stop = request.at("stop");
    std::int64_t left = request.at("most");
    conversation.read(request.at("kept"), tokens);
    if (left == 0)
        return send({{"logits", conversation.logits()}});
    conversation.generate([&](std::int64_t token) {
        send({{"token", token}});
        return --left > 0 && std::ranges::count(stop, token) == 0;
    });
    send(json::object());
}

int serve() {
    const json settings = receive();
    Config config = settings;
    config.sampling = {settings.at("temperature"), settings.at("top_k"), settings.at("top_p")};
    const cleat::tools::Runtime runtime{cleat::tools::select_device(settings.at("device").get<std::string>()),
                                        cleat::ProgramStore::in_user_cache()};
    const Model model{runtime, config, settings.at("chunk"),
                      [&](const Weight& weight, std::size_t index, std::size_t count) {
                          send({{"weight", weight.name}, {"shape", weight.shape}, {"index", index}, {"count", count}});
                          std::vector<char> bytes(cleat::TensorInfo{weight.shape, float_type}.bytes());
                          if (!std::cin.read(bytes.data(), std::ssize(bytes)))
                              throw cleat::tools::InputError{"the input ends before " + weight.name};
                          return runtime.upload(std::as_bytes(std::span{bytes}));
                      }};
    Conversation conversation{model, settings.at("seed")};
    send({{"device", cleat::tools::name_of(runtime.device)}});
    for (json request; !(request = receive()).is_null();)
        reply(conversation, request);
    return 0;
}

} // namespace
} // namespace llama

int main() {
    std::ios::sync_with_stdio(false);
    return cleat::tools::report_errors("chat", llama::serve);
}
