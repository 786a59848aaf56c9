#include "onnxruntime/runtime/stage.hpp"

#include <algorithm>

namespace cleat::onnx {

namespace {

/// A smaller input is copied by one thread.
constexpr std::size_t least_streamed_bytes = 128 << 10;
/// A smaller one is on the bus for less time than the launches that its second half would add.
constexpr std::size_t least_halved_bytes = 4 << 20;

/// The largest input from the host, if it takes long enough to send that the run should start meanwhile.
std::optional<StreamedInput> streamed_input(const Engine& engine, const Program& program) {
    if (engine.memory() != nullptr)
        return std::nullopt;
    std::optional<StreamedInput> largest;
    const std::vector<std::size_t> readers = program.count_readers();
    for (std::size_t index = 0, bytes = least_streamed_bytes; index < program.storages.size(); ++index)
        if (const Storage& storage = program.storages[index];
            storage.origin == Storage::Origin::input && !storage.info.constant && !storage.is_on_device &&
            !storage.is_state && readers[index] > 0 && storage.info.bytes() >= bytes) {
            bytes = storage.info.bytes();
            // With more parts, the device would wait for their enqueues.
            largest = {slot_of(index), engine.overlaps_transfers() && bytes >= least_halved_bytes ? 2 : 1};
        }
    return largest;
}

} // namespace

Stage::Stage(Engine& engine, std::string name, Graph graph, std::vector<std::size_t> variables, Listener listener)
    : engine_{engine}, name_{std::move(name)}, graph_{std::move(graph)},
      variables_{std::move(variables)}, listener_{std::move(listener)} {}

void Stage::run(const Host& host) {
    std::vector<HostTensor> inputs;
    for (const std::size_t index : variables_)
        inputs.push_back(host.input(index));
    Shared entry = find(inputs);
    if (entry == nullptr) {
        std::vector<HostTensor> all;
        for (std::size_t index = 0; index < graph_.inputs.size(); ++index) {
            HostTensor& input = all.emplace_back(host.input(index));
            input.info.constant = !std::ranges::binary_search(variables_, index);
            if (!input.is_state)
                engine_.fetch(input.bytes()); // Its values may go into the program.
        }
        const std::lock_guard lock{configure_mutex_};
        entry = find(inputs);
        if (entry == nullptr)
            entry = add(cut(graph_, all, engine_.options().math));
    }
    if (entry->rest != nullptr)
        run_with_rest(*entry, inputs, host);
    else
        entry->configuration.run(engine_, inputs, host);
}

void Stage::run_with_rest(const Entry& entry, std::span<const HostTensor> inputs, const Host& host) {
    const Handover& handover = entry.handover;
    std::vector<std::vector<std::byte>> read_back;
    std::vector<BufferPool::Loan> loans;
    std::vector<HostTensor> handed;
    for (const TensorInfo& info : handover.carried)
        if (info.bytes() <= most_read_back)
            handed.push_back({info, read_back.emplace_back(info.bytes()).data()});
        else
            handed.push_back({.info = info, .on_device = {(*loans.emplace_back(engine_.pool().lend(info.bytes())))()}});

    Host part = host;
    part.output = [&](std::size_t index, const Dims& shape) { return host.output(handover.own_outputs[index], shape); };
    entry.configuration.run(engine_, inputs, part, handed);

    for (const TensorAttribute& folded : handover.folded)
        handed.push_back({folded.info, folded.bytes.data()});
    part.input = [&, passed = handover.passed.size()](std::size_t index) {
        return index < passed ? host.input(handover.passed[index]) : handed[index - passed];
    };
    part.output = [&](std::size_t index, const Dims& shape) {
        return host.output(handover.rest_outputs[index], shape);
    };
    entry.rest->run(part);
}

bool Stage::configure_ahead(const Initializers& initializers) {
    std::vector<HostTensor> inputs;
    for (const std::string& name : graph_.inputs) {
        const Declared& declared = graph_.values.at(name);
        if (initializers.contains(name))
            inputs.push_back(initializers.at(name));
        else if (declared.type && declared.has_fixed_shape())
            inputs.push_back({{declared.shape.value(), *declared.type}});
        else
            return false;
    }
    std::optional<Cut> made;
    try {
        made = cut(graph_, inputs, engine_.options().math);
    } catch (const Error&) {
        return false; // It may rest on guessed parameters. If not, the first run reports it.
    }
    return made->program.guesses == 0 && add(*std::move(made))->rest == nullptr;
}

Stage::Shared Stage::find(std::span<const HostTensor> inputs) {
    const std::lock_guard lock{cache_mutex_};
    const auto found =
        std::ranges::find_if(cache_, [&](const Shared& one) { return one->configuration.fits(engine_, inputs); });
    if (found == cache_.end())
        return nullptr;
    std::rotate(cache_.begin(), found, found + 1);
    return cache_.front();
}

Stage::Shared Stage::add(Cut made) {
    std::unique_lock lock{cache_mutex_};
    const std::vector<Shared> others = cache_;
    lock.unlock();
    std::vector<const Weights*> weights;
    for (const Shared& other : others)
        weights.push_back(&other->configuration.weights());
    BuildOptions options = engine_.options().build;
    options.streamed = streamed_input(engine_, made.program);
    const Assembly assembly = assemble(engine_.context(), name_, made.program, options);
    const Shared entry{new Entry{{engine_, made.program, assembly, weights}, made.handover, stage_for(made, others)}};
    listener_(entry->configuration);
    lock.lock();
    cache_.insert(cache_.begin(), entry);
    cache_.resize(std::min(cache_.size(), engine_.options().shapes));
    return entry;
}

/// Shapes that leave the same nodes share a stage, and so its weights.
std::shared_ptr<Stage> Stage::stage_for(Cut& made, std::span<const Shared> others) const {
    Graph& rest = made.rest;
    if (rest.outputs.empty())
        return nullptr;
    const auto is_same = [](const Node& a, const Node& b) { return a.inputs == b.inputs && a.outputs == b.outputs; };
    for (const Shared& other : others)
        if (other->rest != nullptr && other->rest->graph_.inputs == rest.inputs &&
            std::ranges::equal(other->rest->graph_.nodes, rest.nodes, is_same))
            return other->rest;

    const std::vector<std::size_t>& passed = made.handover.passed;
    std::vector<std::size_t> variables;
    for (std::size_t index = 0; index < rest.inputs.size(); ++index)
        if (index >= passed.size() || std::ranges::binary_search(variables_, passed[index]))
            variables.push_back(index);
    rest.values = graph_.values;
    return std::make_shared<Stage>(engine_, name_ + '+', std::move(rest), variables, listener_);
}

} // namespace cleat::onnx
