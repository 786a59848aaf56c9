// A decoder's past grows with every token. Padded to a capacity, it keeps its shape, and so its configuration.
#pragma once

#include "onnxruntime/runtime/configuration.hpp"

namespace cleat::onnx {

/// The pasts and presents of a subgraph's GroupQueryAttention nodes. Immutable.
class Caches {
public:
    /// If only those nodes can tell the padding, this takes the nodes that work out their lengths from the graph, which
    /// gets two more inputs in their place.
    static std::optional<Caches> split_from(Graph& graph);

    using Run = std::function<void(const Host&)>;

    /// Calls `run` with a host for that graph. Pasts on the device that have the memory of their presents are updated
    /// in place. Any others are padded, and the presents cropped.
    void run(const Engine& engine, const Host& host, const Run& run) const;

private:
    struct Cache {
        HostTensor past;
        Dims present_shape;
        std::byte* present;
    };

    void run_padded(const Engine& engine, const Host& host, std::span<const Cache> caches, const Dims& lasts,
                    const Run& run) const;
    /// With these for the pasts.
    void run_on(const Host& host, std::span<const HostTensor> pasts, const Dims& lasts, const Run& run) const;
    /// `seqlens_k` and `total_sequence_length`.
    [[nodiscard]] std::pair<Dims, Dims> lengths_for(const Engine& engine, const Host& host) const;

    /// Its outputs are those two.
    Graph lengths_;
    /// Among the inputs and the outputs. The last are inputs that only the lengths need.
    std::vector<std::size_t> pasts_, presents_, unread_;
};

} // namespace cleat::onnx
