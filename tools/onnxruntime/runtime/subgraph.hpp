// A claimed subgraph, with its configurations for the shapes that it has met lately.
#pragma once

#include "onnxruntime/runtime/caches.hpp"

namespace cleat::onnx {

/// Thread-safe.
class Subgraph {
public:
    /// Hears of each new configuration.
    using Listener = std::function<void(const Configuration&)>;

    /// If the model fixes all shapes, configures for them at once.
    Subgraph(Engine& engine, std::string name, Graph graph, const Initializers& initializers, Listener listener);

    void run(const Host& host);

private:
    void run_as_given(const Host& host);
    void configure_ahead(const Initializers& initializers);
    [[nodiscard]] Program program_for(std::span<const HostTensor> inputs) const;
    Configuration::Shared find(std::span<const HostTensor> inputs);
    Configuration::Shared add(const Program& program);

    Engine& engine_;
    std::string name_;
    Graph graph_;
    std::optional<Caches> caches_;
    Listener listener_;
    /// Among the inputs of the graph: those that are no initializers.
    std::vector<std::size_t> variables_;

    /// Held while configuring, which so keeps no run of a known shape waiting.
    std::mutex configure_mutex_;
    std::mutex cache_mutex_;
    /// The most recently used first.
    std::vector<Configuration::Shared> cache_;
};

} // namespace cleat::onnx
