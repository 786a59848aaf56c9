// A language model on the device, and the conversations that share it.
#pragma once

#include "common/device.hpp"
#include "examples/llama/network.hpp"

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

namespace llama {

/// Gives a buffer with the values of a weight, in `float_type`.
using Loader = std::function<cl::Buffer(const Weight& weight, std::size_t index, std::size_t count)>;

/// Immutable, so any number of threads may each hold a conversation with it.
class Model {
public:
    /// A prompt is read `chunk` tokens at a time.
    Model(const cleat::tools::Runtime& runtime, const Config& config, std::int64_t chunk, const Loader& load);

    /// One network, with what it has derived from the weights.
    struct Stage {
        cleat::Operator op;
        std::optional<cleat::Prepared> prepared{};
    };

    const cleat::tools::Runtime& runtime;
    /// The tokens that a conversation may have.
    std::int64_t capacity;
    std::int64_t chunk;
    Stage prefill, decode;
    /// What the stages still read after `prepare`.
    std::unordered_map<cleat::Slot, cl::Buffer> weights;

private:
    Model(const cleat::tools::Runtime& runtime, const Config& config, std::int64_t chunk, const Loader& load,
          const Network& network);
};

/// It has all its memory from the start. Not thread-safe.
class Conversation {
public:
    Conversation(const Model& model, std::int64_t seed);

    /// Keeps the first `kept` tokens that it has read, and reads these after them. Throws if they do not fit.
    void read(std::int64_t kept, std::span<const std::int64_t> tokens);
    /// After `read`: draws tokens until `take` declines the next, or it is full. It reads each while there is room.
    void generate(const std::function<bool(std::int64_t token)>& take);
    /// Waits for those of the last token that it has read.
    [[nodiscard]] std::vector<float> logits() const;

    /// Enqueues the step for the token that was drawn last, or for another in its place.
    void step(std::optional<std::int64_t> instead = {});
    [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }

private:
    const Model& model_;
    cl::CommandQueue queue_;
    std::vector<cl::Buffer> buffers_;
    /// Each step of decoding reads one of these and writes the other.
    struct Turn {
        cl::Buffer token, position;
        cleat::TensorPack pack;
    };
    std::array<Turn, 2> turns_;
    std::size_t turn_ = 0;
    cl::Buffer prompt_, last_, logits_;
    cleat::TensorPack prefill_pack_;
    /// In pinned memory: a driver may block while it transfers any other, and the device would then run dry.
    std::shared_ptr<std::int64_t> padded_, drawn_;
    cl::Event sent_; ///< Until then `padded_` is in use.
    std::int64_t length_ = 0;
};

} // namespace llama
