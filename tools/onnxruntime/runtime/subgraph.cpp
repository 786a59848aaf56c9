#include "onnxruntime/runtime/subgraph.hpp"

#include <array>
#include <random>

namespace cleat::onnx {

Subgraph::Subgraph(Engine& engine, std::string name, Graph graph, const Initializers& initializers,
                   Stage::Listener listener)
    : engine_{engine}, caches_{Caches::split_from(graph)} {
    if (graph.values.contains(random_state)) {
        std::random_device entropy;
        random_key_ = std::uniform_int_distribution<std::int64_t>{}(entropy);
        random_input_ = graph.inputs.size();
        graph.inputs.push_back(random_state);
    }
    std::vector<std::size_t> variables;
    for (std::size_t index = 0; index < graph.inputs.size(); ++index)
        if (!initializers.contains(graph.inputs[index]))
            variables.push_back(index);
    first_ = std::make_unique<Stage>(engine, std::move(name), std::move(graph), variables, std::move(listener));
    is_fully_configured_ = first_->configure_ahead(initializers) && !caches_;
}

void Subgraph::run(const Host& host) {
    if (caches_)
        caches_->run(engine_, host, [&](const Host& padded) { run_as_given(padded); });
    else
        run_as_given(host);
}

void Subgraph::run_as_given(const Host& host) {
    if (!random_input_)
        return first_->run(host);
    alignas(16) const std::array state{random_key_, runs_++};
    Host drawing = host;
    drawing.input = [&](std::size_t index) {
        return index == random_input_ ? HostTensor{{{2}, DataType::s64}, std::as_bytes(std::span{state}).data()}
                                      : host.input(index);
    };
    first_->run(drawing);
}

} // namespace cleat::onnx
