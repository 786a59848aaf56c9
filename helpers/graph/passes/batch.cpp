// The first steps take a batch in parts, so that they can start on one while the next is on the bus.
#include <cleat/nn/attention.hpp>
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/layer_norm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/nn/rms_norm.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/where.hpp>

#include "helpers/graph/passes/passes.hpp"

#include <algorithm>
#include <map>

namespace cleat::detail {

namespace {

/// Each part adds a launch for each step.
constexpr std::size_t most_steps = 8;
/// Steps that have moved so many times the input's bytes have taken about as long as the bus does.
constexpr std::size_t most_traffic = 32;

/// Whether the step's results at each index of the first axis depend on that index alone of what has that axis.
bool is_separable(const Step& step) {
    const auto is_gather = [](const Expression::Node& node) { return node.as<Expression::Gather>() != nullptr; };
    if (step.is_pinned || step.outputs.size() != 1 || step.dst().info.rank() < 2 ||
        std::ranges::any_of(step.fusion.prologue.nodes, is_gather) ||
        std::ranges::any_of(step.fusion.epilogue.nodes, is_gather))
        return false;
    if (const auto norm = step.is<RmsNorm>() ? step.as<RmsNorm>() : step.as<LayerNorm>())
        return norm->axis % std::ssize(step.dst().info.shape) != 0;
    if (const std::optional<GemmOptions> gemm = step.as<Gemm>())
        return !gemm->trans_a;
    return step.kind == &elementwise_chain() ||
           step.is<Attention, Binary, Compare, Conv2d, Copy, Pool2d, Unary, Where>();
}

/// Whether one of a separable step's views has the first axis of its results. Any other serves all indices.
bool has_first_axis(const Step& step, const View& view) {
    const Dims& results = step.dst().info.shape;
    const bool is_weights = &view == &step.inputs[Slot::weights] ||
                            (results.size() == 2 && &view == &step.inputs[Slot::b] && step.is<Gemm>());
    const bool is_whole_rank = view.info.rank() == results.size() || &view == &step.inputs[Attention::lengths];
    return !is_weights && is_whole_rank && view.info.shape[0] == results[0];
}

class Splitter {
public:
    Splitter(Graph& graph, std::size_t input, std::int64_t batch) : graph_{graph}, input_{input}, batch_{batch} {}

    /// Takes the steps that depend on the input, up to the first that cannot be split or would not gain.
    void choose_steps() {
        const std::size_t input_bytes = size_of_storage(input_);
        std::size_t traffic = 0;
        for (const Graph::Index index : graph_.order()) {
            const Step& step = graph_[index];
            bool depends = step.is_pinned;
            std::size_t bytes = 0;
            Step::for_each_view(step, [&](const View& view, bool writes) {
                depends |= !writes && is_batched(view.storage);
                bytes += writes || is_batched(view.storage) ? view.info.bytes() : 0;
            });
            if (!depends)
                continue;
            if (steps_.size() == most_steps || traffic >= most_traffic * input_bytes || 2 * bytes < input_bytes ||
                !keeps_samples_apart(step))
                return;
            steps_.push_back(index);
            traffic += bytes;
            Step::for_each_view(step, [&](const View& view, bool writes) {
                if (writes)
                    written_.insert(view.storage);
            });
        }
    }

    void split(std::int64_t parts) {
        if (steps_.empty())
            return;
        std::vector<Step> split_steps;
        for (std::int64_t part = 0; part < parts; ++part) {
            const std::int64_t first = batch_ * part / parts, end = batch_ * (part + 1) / parts;
            const Storages own = own_storages(end - first);
            for (const Graph::Index index : steps_)
                split_steps.push_back(part_of(graph_[index], first, end, own));
        }
        if (!std::ranges::all_of(split_steps, &Step::is_valid))
            return;
        for (Step& step : split_steps)
            graph_.insert_before(steps_.back(), std::move(step));
        for (const Graph::Index index : steps_)
            if (graph_.has(index))
                graph_.remove(index);
    }

private:
    /// A part's own, in place of the batch's.
    using Storages = std::map<std::size_t, std::size_t>;

    [[nodiscard]] bool is_batched(std::size_t storage) const { return storage == input_ || written_.contains(storage); }
    [[nodiscard]] std::size_t size_of_storage(std::size_t storage) const {
        return graph_.recipe().storages[storage].size;
    }
    [[nodiscard]] std::size_t bytes_of_samples(std::size_t storage, std::int64_t count) const {
        return size_of_storage(storage) / batch_ * count;
    }

    /// The samples must follow one another in each storage that the step writes, or that is yet to arrive.
    [[nodiscard]] bool keeps_samples_apart(const Step& step) const {
        if (!is_separable(step) || step.dst().info.shape[0] % batch_ != 0)
            return false;
        const std::int64_t rows = step.dst().info.shape[0];
        bool keeps = true;
        Step::for_each_view(step, [&](const View& view, bool writes) {
            if (writes || is_batched(view.storage))
                keeps &=
                    has_first_axis(step, view) &&
                    rows * view.info.strides[0] * size_of(view.info.type) == size_of_storage(view.storage) &&
                    view.offset + view.slice(0, 0, rows / batch_).info.bytes() <= bytes_of_samples(view.storage, 1);
        });
        return keeps;
    }

    /// For the tensors that no other step uses. The parts then take turns with the same memory, which stays in the
    /// cache.
    Storages own_storages(std::int64_t samples) {
        const auto is_split = [&](Graph::Index index) { return std::ranges::count(steps_, index) > 0; };
        Storages own;
        for (const std::size_t storage : written_)
            if (graph_.is_private(storage) && graph_.writers(storage).size() == 1 &&
                std::ranges::all_of(graph_.readers(storage), is_split)) {
                const Storage whole = graph_.recipe().storages[storage];
                const TensorInfo bytes{{static_cast<std::int64_t>(bytes_of_samples(storage, samples))}, DataType::u8};
                own[storage] = graph_.add_tensor(whole.label, bytes.with_alignment(whole.alignment)).storage;
            }
        return own;
    }

    [[nodiscard]] Step part_of(const Step& whole, std::int64_t first, std::int64_t end, const Storages& own) const {
        const std::int64_t rows = whole.dst().info.shape[0] / batch_;
        Step part = whole;
        part.streamed_bytes = bytes_of_samples(input_, end);
        // The results come last, so the others are compared with the shape that those had.
        Step::for_each_view(part, [&](View& view, bool /*writes*/) {
            const auto moved = own.find(view.storage);
            if (has_first_axis(part, view))
                view = view.slice(0, moved != own.end() ? 0 : first * rows, (end - first) * rows);
            if (moved != own.end())
                view.storage = moved->second;
        });
        return part;
    }

    Graph& graph_;
    std::size_t input_;
    std::int64_t batch_;
    std::vector<Graph::Index> steps_;
    std::set<std::size_t> written_;
};

} // namespace

void split_batch(Graph& graph, const StreamedInput& input) {
    const Dims& shape = graph.recipe().inputs.at(input.slot).shape;
    const std::vector<Storage>& storages = graph.recipe().storages;
    const auto storage = std::ranges::find(storages, input.slot, &Storage::slot);
    if (shape.empty() || std::min(shape[0], input.parts) < 2 || storage->size == 0)
        return;
    Splitter splitter{graph, static_cast<std::size_t>(storage - storages.begin()), shape[0]};
    splitter.choose_steps();
    splitter.split(std::min(shape[0], input.parts));
}

} // namespace cleat::detail
