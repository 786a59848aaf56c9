// F16 and BF16 are for storage. What a graph computes on the way stays in f32.
#include <cleat/llm/gemm_blockwise.hpp>
#include <cleat/nn/attention.hpp>
#include <cleat/nn/conv2d.hpp>
#include <cleat/nn/conv3d.hpp>
#include <cleat/nn/deconv2d.hpp>
#include <cleat/nn/gemm.hpp>
#include <cleat/nn/lstm.hpp>
#include <cleat/nn/pool2d.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/pad.hpp>
#include <cleat/tensor/permute.hpp>
#include <cleat/tensor/resize.hpp>
#include <cleat/tensor/reverse.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/where.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_map>

namespace cleat::detail {

namespace {

bool is_cast(const Step& step) { return step.is<Copy>() && step.inputs[Slot::src].info.type != step.dst().info.type; }

/// Whether each result is one of the inputs' elements, so that it may as well be rounded before the step as after.
bool only_selects(const Step& step) {
    if (const std::optional<Pool2dOptions> pool = step.as<Pool2d>())
        return pool->kind == PoolKind::max && step.outputs.size() == 1;
    if (const std::optional<ResizeOptions> resize = step.as<Resize>())
        return resize->mode == ResizeMode::nearest;
    return step.is<Concatenate, Copy, Gather, Pad, Permute, Reverse, Where>() && !is_cast(step);
}

/// What a step does with an input.
enum class Use {
    computes,
    selects,
    rounds, ///< It must have the narrow type.
    adds,   ///< To a product. If another product rounds the value anyway, it is not worth keeping twice.
};

/// What is known of one storage.
struct Traits {
    bool is_inexact = false; ///< Its narrow type would round it.
    bool is_computed_with = false, is_rounded = false, is_added = false;
    bool is_wide = false;
    /// Where it is in f32, and whether it is in its own type too.
    std::optional<std::size_t> wide{};
    bool has_narrow = true;
};

class Promotion {
public:
    Promotion(Graph& graph, FactorType factors)
        : graph_{graph}, factors_{factors}, traits_(graph.recipe().storages.size()) {}

    void run() && {
        const std::vector<Graph::Index> order = graph_.order();
        for (const Graph::Index index : order)
            find_inexact(graph_[index]);
        for (const Graph::Index index : order | std::views::reverse)
            choose_types(graph_[index]);
        // All at the end, since until its readers have been rewritten too, a step would look dead.
        std::vector<std::pair<Graph::Index, Step>> rewritten;
        for (const Graph::Index index : order)
            if (std::optional<Step> step = rewrite(index))
                rewritten.emplace_back(index, *std::move(step));
        graph_.replace_all(std::move(rewritten));
    }

private:
    [[nodiscard]] Use use_of(const Step& step, const View& input) const {
        if (step.is_pinned || step.rounds_input)
            return Use::rounds;
        if (factors_ == FactorType::f32 || !step.is<Attention, Conv2d, Conv3d, Deconv2d, Gemm, GemmBlockwise, Lstm>())
            return only_selects(step) ? Use::selects : Use::computes;
        const bool is_factor = std::ranges::any_of(step.inputs, [&](const auto& argument) {
            const Slot slot = argument.first;
            return &argument.second == &input && slot != Slot::c && slot != Slot::bias && slot != Slot::residual &&
                   slot != Attention::mask;
        });
        return is_factor || step.is<Lstm>() ? Use::rounds : Use::adds;
    }

    void find_inexact(const Step& step) {
        // An LSTM has one type throughout.
        bool is_inexact = !step.is_pinned && !only_selects(step) && !(step.is<Lstm>() && factors_ == FactorType::model);
        Step::for_each_view(step, [&](const View& view, bool writes) {
            is_inexact |= !writes && use_of(step, view) == Use::selects && traits_[view.storage].is_inexact;
        });
        is_inexact &= !step.updates_state;
        Step::for_each_view(step, [&](const View& view, bool writes) {
            const bool has_room = graph_.recipe().storages[view.storage].size <= max_allocation_ / 2;
            if (writes)
                traits_[view.storage].is_inexact = is_inexact && is_narrow_float(view.info.type) && has_room;
        });
    }

    /// Of its results, whose readers have all had their say.
    void choose_types(const Step& step) {
        if (step.fusion.prologue && step.inputs[Slot::src])
            traits_[step.inputs[Slot::src].storage].is_computed_with = true;
        Step::for_each_view(step, [&](const View& view, bool writes) {
            if (Traits& result = traits_[view.storage]; writes)
                result.is_wide =
                    result.is_inexact && (result.is_computed_with || (result.is_added && !result.is_rounded));
        });
        const bool passes_on_wide = traits_[step.dst().storage].is_wide;
        Step::for_each_view(step, [&](const View& view, bool writes) {
            if (writes)
                return;
            const Use use = use_of(step, view);
            Traits& input = traits_[view.storage];
            input.is_computed_with |= use == Use::computes || (use == Use::selects && passes_on_wide);
            input.is_rounded |= use == Use::rounds;
            input.is_added |= use == Use::adds;
        });
    }

    /// Nothing if it stays as it is.
    std::optional<Step> rewrite(Graph::Index index) {
        const Step& original = graph_[index];
        const bool gives_narrow = !traits_[original.dst().storage].is_wide;
        std::vector<bool> is_wide;
        Step::for_each_view(original, [&](const View& view, bool writes) {
            const Use use = writes ? Use::computes : use_of(original, view);
            // A copy rounds by itself.
            const bool takes_narrow =
                use == Use::rounds || (use == Use::selects && gives_narrow && !original.is<Copy>());
            is_wide.push_back(traits_[view.storage].is_wide && !takes_narrow);
        });
        const bool is_changed = std::ranges::count(is_wide, true) > 0;
        Step step = original;
        std::size_t next = 0;
        Step::for_each_view(step, [&](View& view, bool /*writes*/) { view = is_wide[next++] ? widened(view) : view; });
        if (is_changed && !step.is_valid()) // An operator that does not mix types.
            Step::for_each_view(step, [&](View& view, bool /*writes*/) {
                view = is_narrow_float(view.info.type) ? widened(view) : view;
            });

        std::vector<View> declared;
        Step::for_each_view(original, [&](const View& view, bool /*writes*/) { declared.push_back(view); });
        next = 0;
        Step::for_each_view(step,
                            [&](View& view, bool writes) { find_storage(index, view, declared[next++], writes); });
        return is_changed ? std::optional{std::move(step)} : std::nullopt;
    }

    static View widened(View view) {
        view.offset *= 2;
        view.info.type = DataType::f32;
        view.info.alignment = std::min(2 * view.info.alignment, TensorInfo{}.alignment);
        return view;
    }

    /// Points the view at the storage that has its type. Adds the copy that fills that, if nothing has yet.
    void find_storage(Graph::Index index, View& view, const View& declared, bool writes) {
        Traits& traits = traits_[declared.storage];
        const bool is_wide = view.info.type != declared.info.type;
        if (is_wide ? traits.wide.has_value() : traits.has_narrow) {
            view.storage = is_wide ? traits.wide.value() : declared.storage;
            return;
        }

        const Storage storage = graph_.recipe().storages[declared.storage];
        TensorInfo flat{{static_cast<std::int64_t>(storage.size / 2)}, declared.info.type};
        flat.alignment = std::min(storage.alignment, flat.alignment);
        flat.constant = storage.constant;
        const View narrow{declared.storage, 0, flat};
        View wide = widened(narrow);
        wide.info.alignment = TensorInfo{}.alignment;
        wide.storage = traits.wide ? *traits.wide : graph_.add_tensor(storage.label, wide.info).storage;
        traits.wide = wide.storage;
        view.storage = is_wide ? wide.storage : narrow.storage;

        Step copy = is_wide && !writes ? Step::of<Copy>({}, {{Slot::src, narrow}}, wide)
                                       : Step::of<Copy>({}, {{Slot::src, wide}}, narrow);
        copy.is_constant = storage.constant;
        traits.has_narrow = !writes || storage.slot;
        if (!writes) {
            graph_.insert_before(index, std::move(copy));
        } else if (storage.slot) { // Only the elements that are the caller's.
            graph_.insert_after(index, Step::of<Copy>({}, {{Slot::src, view}}, declared));
        }
    }

    Graph& graph_;
    FactorType factors_;
    std::vector<Traits> traits_;
    std::size_t max_allocation_ = ContextState::of(graph_.recipe().context).device.max_allocation;
};

/// A clip's default bounds are the ends of its input's type, which is f32 for a value that a step has computed.
void widen_bounds(Graph& graph, Graph::Index index) {
    std::optional<UnaryOptions> options = graph[index].as<Unary>();
    const View& src = graph[index].inputs[Slot::src];
    const std::optional<Graph::Index> producer = graph.producer(src);
    if (!options || options->kind != UnaryKind::clip || !is_narrow_float(src.info.type) || !producer ||
        only_selects(graph[*producer]) || is_cast(graph[*producer]))
        return;
    if (!options->alpha && !options->min)
        options->min = std::numeric_limits<float>::lowest();
    if (!options->beta && !options->max)
        options->max = std::numeric_limits<float>::max();
    Step step = graph[index];
    step.options = *options;
    graph.replace(index, std::move(step));
}

} // namespace

void mark_roundings(Graph& graph) {
    for (const Graph::Index index : graph.order()) {
        widen_bounds(graph, index);
        if (!is_cast(graph[index]) || !is_narrow_float(graph[index].inputs[Slot::src].info.type))
            continue;
        if (const auto producer = graph.producer(graph[index].inputs[Slot::src]);
            producer && is_cast(graph[*producer])) {
            Step step = graph[index];
            step.rounds_input = true;
            graph.replace(index, std::move(step));
        }
    }
}

void promote_to_f32(Graph& graph, FactorType factors) {
    bool writes_narrow = false;
    for (const Graph::Index index : graph.order())
        Step::for_each_view(graph[index], [&](const View& view, bool writes) {
            writes_narrow |= writes && is_narrow_float(view.info.type);
        });
    if (writes_narrow)
        Promotion{graph, factors}.run();
}

} // namespace cleat::detail
