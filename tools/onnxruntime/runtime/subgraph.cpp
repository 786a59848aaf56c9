#include "onnxruntime/runtime/subgraph.hpp"

#include "onnxruntime/import/rules/lowering.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>

namespace cleat::onnx {

Subgraph::Subgraph(Engine& engine, std::string name, Graph graph, const Initializers& initializers, Listener listener)
    : engine_{engine}, name_{std::move(name)}, graph_{std::move(graph)}, caches_{Caches::split_from(graph_)},
      listener_{std::move(listener)} {
    for (std::size_t index = 0; index < graph_.inputs.size(); ++index)
        if (!initializers.contains(graph_.inputs[index]))
            variables_.push_back(index);
    configure_ahead(initializers);
}

void Subgraph::run(const Host& host) {
    if (caches_)
        caches_->run(engine_, host, [&](const Host& padded) { run_as_given(padded); });
    else
        run_as_given(host);
}

void Subgraph::run_as_given(const Host& host) {
    std::vector<HostTensor> inputs;
    for (const std::size_t index : variables_)
        inputs.push_back(host.input(index));
    Configuration::Shared configuration = find(inputs);
    if (configuration == nullptr) {
        std::vector<HostTensor> all;
        for (std::size_t index = 0; index < graph_.inputs.size(); ++index) {
            HostTensor& input = all.emplace_back(host.input(index));
            input.info.constant = !std::ranges::binary_search(variables_, index);
            if (!input.is_state)
                engine_.fetch(input.bytes()); // Its values may go into the program.
        }
        const std::lock_guard lock{configure_mutex_};
        configuration = find(inputs);
        if (configuration == nullptr)
            configuration = add(program_for(all));
    }
    configuration->run(engine_, inputs, host);
}

void Subgraph::configure_ahead(const Initializers& initializers) {
    std::vector<HostTensor> inputs;
    for (const std::string& name : graph_.inputs) {
        const auto& [type, shape, is_bool] = graph_.values.at(name);
        if (initializers.contains(name))
            inputs.push_back(initializers.at(name));
        else if (type && shape && std::ranges::all_of(*shape, [](std::int64_t size) { return size >= 0; }))
            inputs.push_back({{*shape, *type}});
        else
            return;
    }
    std::optional<Program> program;
    try {
        program = program_for(inputs);
    } catch (const Error&) {
        return; // It may rest on guessed parameters. If not, the first run reports it.
    }
    const auto was_guessed = [](const Storage& storage) { return storage.was_read && storage.data() == nullptr; };
    if (std::ranges::none_of(program->storages, was_guessed))
        add(*program);
}

Program Subgraph::program_for(std::span<const HostTensor> inputs) const {
    Program program;
    Values values;
    for (std::size_t index = 0; index < inputs.size(); ++index)
        values.emplace(graph_.inputs[index], program.input(graph_.inputs[index], inputs[index]));
    for (const Node& node : graph_.nodes)
        try {
            lower(node, graph_, engine_.options().math, program, values);
        } catch (const Error& error) {
            refuse("{}: {}", label_of(node), error.what());
        }
    for (const std::string& name : graph_.outputs)
        program.output(name, values.at(name));
    program.add_checks();
    return program;
}

Configuration::Shared Subgraph::find(std::span<const HostTensor> inputs) {
    const std::lock_guard lock{cache_mutex_};
    const auto found =
        std::ranges::find_if(cache_, [&](const Configuration::Shared& one) { return one->fits(engine_, inputs); });
    if (found == cache_.end())
        return nullptr;
    std::rotate(cache_.begin(), found, found + 1);
    return cache_.front();
}

Configuration::Shared Subgraph::add(const Program& program) {
    std::unique_lock lock{cache_mutex_};
    const std::vector<Configuration::Shared> others = cache_;
    lock.unlock();
    std::vector<const Weights*> weights;
    for (const Configuration::Shared& other : others)
        weights.push_back(&other->weights());
    const Assembly assembly = assemble(engine_.context(), name_, program, engine_.options().build);
    auto configuration = std::make_shared<const Configuration>(engine_, program, assembly, weights);
    listener_(*configuration);
    lock.lock();
    cache_.insert(cache_.begin(), configuration);
    cache_.resize(std::min(cache_.size(), engine_.options().shapes));
    return configuration;
}

} // namespace cleat::onnx
