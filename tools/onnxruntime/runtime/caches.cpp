#include "onnxruntime/runtime/caches.hpp"

#include "onnxruntime/import/rules/lowering.hpp"
#include "onnxruntime/text.hpp"

#include <algorithm>
#include <unordered_set>

namespace cleat::onnx {
namespace {

constexpr std::size_t past_key = 3, seqlens_k = 5, total_length = 6, positions_axis = 2;
constexpr std::int64_t capacity_step = 256;

bool is_cached_attention(const Node& node) { return node.type == "com.microsoft.GroupQueryAttention"; }

/// Of those that exporters use for the lengths. The host can evaluate them all.
bool is_length_arithmetic(const Graph& graph, const Node& node) {
    static const std::unordered_set<std::string_view> types{"Add",   "Cast",  "Gather",  "ReduceSum", "Reshape",
                                                            "Shape", "Slice", "Squeeze", "Sub",       "Unsqueeze"};
    const auto is_integer = [&](const std::string& name) {
        const std::optional<DataType> type = name.empty() ? DataType::s64 : graph.values.at(name).type;
        return type == DataType::s64 || type == DataType::s32;
    };
    return types.contains(node.type) && std::ranges::all_of(node.outputs, is_integer) &&
           (node.type == "Shape" || std::ranges::all_of(node.inputs, is_integer));
}

std::unordered_map<std::string, std::size_t> count_reads(const Graph& graph) {
    std::unordered_map<std::string, std::size_t> reads;
    for (const Node& node : graph.nodes)
        for (const std::string& name : node.inputs)
            ++reads[name];
    for (const std::string& name : graph.outputs)
        ++reads[name];
    return reads;
}

std::size_t index_in(const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::find(names, name) - names.begin();
}

/// Copies the positions that both have, of each head.
void copy_positions(const HostTensor& from, std::byte* to, std::int64_t positions) {
    const Dims& shape = from.info.shape;
    const std::size_t position_bytes = shape[3] * size_of(from.info.type);
    for (std::int64_t head = 0; head < shape[0] * shape[1]; ++head)
        std::copy_n(from.data + head * shape[positions_axis] * position_bytes,
                    std::min(shape[positions_axis], positions) * position_bytes,
                    to + head * positions * position_bytes);
}

using Block = std::shared_ptr<std::byte[]>;

/// In the memory that the subgraph's inputs are in.
Block zeroed_block(DeviceMemory* memory, std::size_t size) {
    if (memory == nullptr)
        return std::make_shared<std::byte[]>(size);
    Block block{static_cast<std::byte*>(memory->allocate(size)), [=](std::byte* own) { memory->release(own); }};
    if (block == nullptr)
        throw std::bad_alloc{};
    std::fill_n(block.get(), size, std::byte{});
    return block;
}

} // namespace

std::optional<Caches> Caches::split_from(Graph& graph) {
    const auto first = std::ranges::find_if(graph.nodes, is_cached_attention);
    if (first == graph.nodes.end())
        return std::nullopt;
    Caches caches;
    caches.lengths_ = {{}, graph.inputs, {first->inputs.at(seqlens_k), first->inputs.at(total_length)}, graph.values};
    Graph rest = graph;
    rest.inputs.insert(rest.inputs.end(), {"#seqlens_k", "#total_sequence_length"});
    for (const std::string& name : std::span{rest.inputs}.last(2))
        rest.values[name] = {DataType::s32, Dims{-1}};

    std::unordered_set<std::string> needed{caches.lengths_.outputs.begin(), caches.lengths_.outputs.end()};
    for (Node& node : rest.nodes)
        if (is_cached_attention(node)) {
            if (!std::ranges::equal(std::span{node.inputs}.subspan(seqlens_k, 2), caches.lengths_.outputs))
                return std::nullopt;
            std::ranges::copy(std::span{rest.inputs}.last(2), node.inputs.begin() + seqlens_k);
            node.attributes[lengths_fit_cache] = std::int64_t{1};
        }
    std::unordered_map<std::string, std::size_t> reads = count_reads(rest);
    for (std::size_t index = rest.nodes.size(); index-- > 0;) {
        const Node node = rest.nodes[index];
        if (std::ranges::none_of(node.outputs, [&](const std::string& name) { return needed.contains(name); }))
            continue;
        if (!is_length_arithmetic(graph, node))
            return std::nullopt;
        needed.insert(node.inputs.begin(), node.inputs.end());
        needed.erase("");
        caches.lengths_.nodes.insert(caches.lengths_.nodes.begin(), node);
        if (reads[node.outputs.front()] == 0) {
            for (const std::string& name : node.inputs)
                --reads[name];
            rest.nodes.erase(rest.nodes.begin() + static_cast<std::ptrdiff_t>(index));
        }
    }

    for (const Node& node : rest.nodes)
        for (std::size_t i = 0; i < 2 && is_cached_attention(node); ++i) {
            const std::string &past = node.inputs[past_key + i],
                              present = 1 + i < node.outputs.size() ? node.outputs[1 + i] : "";
            caches.pasts_.push_back(index_in(graph.inputs, past));
            caches.presents_.push_back(index_in(graph.outputs, present));
            if (caches.pasts_.back() == graph.inputs.size() || caches.presents_.back() == graph.outputs.size() ||
                reads[past] != 1 || reads[present] != 1)
                return std::nullopt;
        }
    for (std::size_t index = 0; index < graph.inputs.size(); ++index)
        if (reads[graph.inputs[index]] == 0)
            caches.unread_.push_back(index);
    std::erase_if(caches.lengths_.values, [&](const auto& value) { return !needed.contains(value.first); });
    graph = std::move(rest);
    return caches;
}

std::pair<Dims, Dims> Caches::lengths_for(const Engine& engine, const Host& host) const {
    Program program;
    program.host_limit = max_elements;
    Values values;
    for (std::size_t index = 0; index < lengths_.inputs.size(); ++index)
        if (lengths_.values.contains(lengths_.inputs[index])) {
            const HostTensor input = host.input(index);
            if (input.info.type == DataType::s32 || input.info.type == DataType::s64) // Others give only their shapes.
                engine.fetch(input.bytes());
            values.emplace(lengths_.inputs[index], program.input(lengths_.inputs[index], input));
        }
    for (const Node& node : lengths_.nodes)
        lower(node, lengths_, Math::f32, program, values);
    const auto read = [&](std::size_t output) {
        return read_integers(program, values.at(lengths_.outputs[output])).value_or(Dims{});
    };
    return {read(0), read(1)};
}

void Caches::run(const Engine& engine, const Host& host, const Run& run) const {
    const auto [lasts, totals] = lengths_for(engine, host);
    if (totals.size() != 1 || totals[0] < 1 || totals[0] > max_elements)
        refuse("GroupQueryAttention: total_sequence_length must be one positive number, got {}", to_string(totals));
    std::vector<Cache> caches;
    for (std::size_t i = 0; i < pasts_.size(); ++i) {
        const HostTensor past = host.input(pasts_[i]);
        if (past.info.rank() != 4)
            refuse("GroupQueryAttention: '{}' must have four axes", lengths_.inputs[pasts_[i]]);
        Dims shape = past.info.shape;
        shape[positions_axis] = std::max(totals[0], shape[positions_axis]);
        for (const std::int64_t last : lasts)
            if (last < 0 || last >= shape[positions_axis])
                refuse("GroupQueryAttention: seqlens_k has {}, but the cache has {} positions", last,
                       shape[positions_axis]);
        caches.push_back({past, shape, host.output(presents_[i], shape)});
    }

    const auto is_shared = [&](const Cache& cache) {
        return cache.past.data == cache.present && cache.past.info.shape == cache.present_shape &&
               cache.present_shape[positions_axis] == caches[0].present_shape[positions_axis];
    };
    if (engine.memory() == nullptr || !std::ranges::all_of(caches, is_shared))
        return run_padded(engine, host, caches, lasts, run);
    std::vector<HostTensor> states;
    for (const Cache& cache : caches)
        states.push_back({cache.past.info, cache.past.data, true});
    run_on(host, states, lasts, run);
}

void Caches::run_padded(const Engine& engine, const Host& host, std::span<const Cache> caches, const Dims& lasts,
                        const Run& run) const {
    std::int64_t capacity = 0;
    for (const Cache& cache : caches)
        capacity = std::max(capacity, cache.present_shape[positions_axis]);
    capacity = (capacity + capacity_step - 1) / capacity_step * capacity_step;

    std::vector<Block> memory; // Of each past, and then its present.
    std::vector<HostTensor> pasts;
    for (const Cache& cache : caches) {
        Dims shape = cache.present_shape;
        shape[positions_axis] = capacity;
        const TensorInfo info{shape, cache.past.info.type};
        if (capacity > max_elements || info.elements() > max_elements)
            refuse("GroupQueryAttention: {} is past the limit of {} elements", to_string(info), max_elements);
        engine.fetch(cache.past.bytes());
        std::byte* const padded = memory.emplace_back(zeroed_block(engine.memory(), info.bytes())).get();
        copy_positions(cache.past, padded, capacity);
        pasts.push_back({info, padded});
        memory.push_back(zeroed_block(engine.memory(), info.bytes()));
    }

    Host inner = host;
    inner.output = [&](std::size_t index, const Dims& shape) {
        const auto present = std::ranges::find(presents_, index);
        return present != presents_.end() ? memory[2 * (present - presents_.begin()) + 1].get()
                                          : host.output(index, shape);
    };
    run_on(inner, pasts, lasts, run);

    for (std::size_t i = 0; i < caches.size(); ++i) {
        const HostTensor present{pasts[i].info, memory[2 * i + 1].get()};
        engine.fetch(present.bytes());
        if (engine.memory() != nullptr)
            engine.memory()->discard(
                HostTensor{{caches[i].present_shape, present.info.type}, caches[i].present}.bytes());
        copy_positions(present, caches[i].present, caches[i].present_shape[positions_axis]);
    }
}

void Caches::run_on(const Host& host, std::span<const HostTensor> pasts, const Dims& lasts, const Run& run) const {
    const std::vector<std::int32_t> numbers[] = {{lasts.begin(), lasts.end()},
                                                 {static_cast<std::int32_t>(pasts[0].info.shape[positions_axis])}};
    Host inner = host;
    inner.input = [&](std::size_t index) -> HostTensor {
        if (index >= lengths_.inputs.size()) {
            const std::vector<std::int32_t>& own = numbers[index - lengths_.inputs.size()];
            return {{{std::ssize(own)}, DataType::s32}, std::as_bytes(std::span{own}).data()};
        }
        if (const auto past = std::ranges::find(pasts_, index); past != pasts_.end())
            return pasts[past - pasts_.begin()];
        return std::ranges::binary_search(unread_, index) ? HostTensor{{{0}, DataType::u8}} : host.input(index);
    };
    run(inner);
}

} // namespace cleat::onnx
