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

std::pair<Dims, Dims> Caches::lengths_for(const Host& host) const {
    Program program;
    Values values;
    for (std::size_t index = 0; index < lengths_.inputs.size(); ++index)
        if (lengths_.values.contains(lengths_.inputs[index]))
            values.emplace(lengths_.inputs[index], program.input(lengths_.inputs[index], host.input(index)));
    for (const Node& node : lengths_.nodes)
        lower(node, lengths_, Math::f32, program, values);
    const auto read = [&](std::size_t output) {
        return read_integers(program, values.at(lengths_.outputs[output])).value_or(Dims{});
    };
    return {read(0), read(1)};
}

void Caches::run_padded(const Host& host, const std::function<void(const Host&)>& run) const {
    const auto [lasts, totals] = lengths_for(host);
    if (totals.size() != 1 || totals[0] < 1)
        refuse("GroupQueryAttention: total_sequence_length must be one positive number, got {}", to_string(totals));
    std::vector<HostTensor> pasts;
    Dims lengths; // Of each present.
    for (const std::size_t index : pasts_) {
        if (pasts.emplace_back(host.input(index)).info.rank() != 4)
            refuse("GroupQueryAttention: '{}' must have four axes", lengths_.inputs[index]);
        lengths.push_back(std::max(totals[0], pasts.back().info.shape[positions_axis]));
    }
    for (const std::int64_t last : lasts)
        if (last < 0 || last >= std::ranges::min(lengths))
            refuse("GroupQueryAttention: seqlens_k has {}, but the cache has {} positions", last,
                   std::ranges::min(lengths));
    const std::int64_t capacity = (std::ranges::max(lengths) + capacity_step - 1) / capacity_step * capacity_step;

    struct Padded {
        TensorInfo info;
        std::vector<std::byte> past, present;
    };
    std::vector<Padded> padded;
    for (const HostTensor& past : pasts) {
        Dims shape = past.info.shape;
        shape[positions_axis] = capacity;
        const TensorInfo info{shape, past.info.type};
        if (capacity > max_elements || info.elements() > max_elements)
            refuse("GroupQueryAttention: {} is past the limit of {} elements", to_string(info), max_elements);
        const std::vector<std::byte> zeros(info.bytes());
        copy_positions(past, padded.emplace_back(Padded{info, zeros, zeros}).past.data(), capacity);
    }
    const std::vector<std::int32_t> numbers[] = {{lasts.begin(), lasts.end()}, {static_cast<std::int32_t>(capacity)}};

    Host inner = host;
    inner.input = [&](std::size_t index) -> HostTensor {
        if (index >= lengths_.inputs.size()) {
            const std::vector<std::int32_t>& own = numbers[index - lengths_.inputs.size()];
            return {{{std::ssize(own)}, DataType::s32}, std::as_bytes(std::span{own}).data()};
        }
        if (const auto past = std::ranges::find(pasts_, index); past != pasts_.end())
            return {padded[past - pasts_.begin()].info, padded[past - pasts_.begin()].past.data()};
        return std::ranges::binary_search(unread_, index) ? HostTensor{{{0}, DataType::u8}} : host.input(index);
    };
    inner.output = [&](std::size_t index, const Dims& shape) {
        const auto present = std::ranges::find(presents_, index);
        return present != presents_.end() ? padded[present - presents_.begin()].present.data()
                                          : host.output(index, shape);
    };
    run(inner);

    for (std::size_t i = 0; i < padded.size(); ++i) {
        Dims shape = padded[i].info.shape;
        shape[positions_axis] = lengths[i];
        copy_positions({padded[i].info, padded[i].present.data()}, host.output(presents_[i], shape), lengths[i]);
    }
}

} // namespace cleat::onnx
