// A graph with its configurations for the shapes that it has met lately. Where shapes depend on data, a configuration
// does only what it can without them, and leaves the rest to another stage.
#pragma once

#include "onnxruntime/import/cut.hpp"
#include "onnxruntime/runtime/configuration.hpp"

namespace cleat::onnx {

/// Thread-safe.
class Stage {
public:
    /// Hears of each new configuration.
    using Listener = std::function<void(const Configuration&)>;

    /// `variables` are those of the graph's inputs that are no initializers.
    Stage(Engine& engine, std::string name, Graph graph, std::vector<std::size_t> variables, Listener listener);

    void run(const Host& host);
    /// Does so if the model fixes all shapes. Returns whether that one configuration does all the work.
    bool configure_ahead(const Initializers& initializers);

private:
    struct Entry {
        Configuration configuration;
        Handover handover;
        /// Null if the configuration does all the work.
        std::shared_ptr<Stage> rest;
    };
    using Shared = std::shared_ptr<const Entry>;

    void run_with_rest(const Entry& entry, std::span<const HostTensor> inputs, const Host& host);
    Shared find(std::span<const HostTensor> inputs);
    Shared add(Cut made);
    [[nodiscard]] std::shared_ptr<Stage> stage_for(Cut& made, std::span<const Shared> others) const;

    Engine& engine_;
    std::string name_;
    Graph graph_;
    std::vector<std::size_t> variables_;
    Listener listener_;

    /// Held while configuring, which so keeps no run of a known shape waiting.
    std::mutex configure_mutex_;
    std::mutex cache_mutex_;
    /// The most recently used first.
    std::vector<Shared> cache_;
};

} // namespace cleat::onnx
