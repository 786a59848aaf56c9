// A claimed subgraph.
#pragma once

#include "onnxruntime/runtime/caches.hpp"
#include "onnxruntime/runtime/stage.hpp"

#include <atomic>

namespace cleat::onnx {

/// Thread-safe.
class Subgraph {
public:
    /// If the model fixes all shapes, configures for them at once.
    Subgraph(Engine& engine, std::string name, Graph graph, const Initializers& initializers, Stage::Listener listener);

    /// Whether runs at the declared shapes never ask their host for an initializer.
    [[nodiscard]] bool is_fully_configured() const { return is_fully_configured_; }

    void run(const Host& host);

private:
    void run_as_given(const Host& host);

    Engine& engine_;
    std::optional<Caches> caches_;
    /// The index of `random_state` among the inputs, if a node reads it.
    std::optional<std::size_t> random_input_;
    std::int64_t random_key_ = 0;
    std::atomic<std::int64_t> runs_ = 0;
    std::unique_ptr<Stage> first_;
    bool is_fully_configured_;
};

} // namespace cleat::onnx
