// Serving one network from many threads, with all memory allocated ahead.
#pragma once

#include "examples/resnet50/network.hpp"

#include <cleat/workspace_pool.hpp>

#include <span>
#include <vector>

namespace resnet50 {

/// What all threads share: the network, and the arenas that its runs take turns to use.
struct Server {
    Server(const cleat::tools::Runtime& runtime, Network built, std::size_t arena_count);

    Network network;
    std::size_t arena_size;
    cleat::WorkspacePool arenas;
};

/// What one thread owns: a queue, and buffers for the picture and the logits.
class Worker {
public:
    Worker(const cleat::tools::Runtime& runtime, const Server& server);

    /// The logits of a preprocessed picture. Allocates nothing on the device.
    [[nodiscard]] std::vector<float> classify(std::span<const float> picture);

private:
    const Server& server_;
    cleat::TensorInfo logits_info_;
    cl::CommandQueue queue_;
    cl::Buffer picture_;
    cl::Buffer logits_;
    cleat::TensorPack pack_;
};

} // namespace resnet50
