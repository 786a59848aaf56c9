// Copies and concatenations that rearrange whole rows in a way that strides cannot, as rolls and windows do. A table
// says where each row comes from, and a neighbour reads through that.
#include <cleat/nn/layer_norm.hpp>
#include <cleat/tensor/concatenate.hpp>
#include <cleat/tensor/copy.hpp>
#include <cleat/tensor/range.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/graph/passes/passes.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace cleat::detail {

namespace {

/// Vectors must stay aligned wherever a row lies.
constexpr std::int64_t widest_vector = 8;

/// Whether it is made of whole rows of its storage.
bool has_rows(const View& view, std::int64_t length) {
    const TensorInfo& info = view.info;
    for (std::size_t axis = 0; axis + 1 < info.rank(); ++axis)
        if (info.shape[axis] > 1 && info.strides[axis] % length != 0)
            return false;
    return is_float(info.type) && info.rank() > 1 && info.shape.back() == length && info.strides.back() == 1 &&
           view.offset % (length * size_of(info.type)) == 0 && info.elements() > 0;
}

/// The inputs as a step of its own would have them, if it only moves rows of one tensor.
std::vector<View> moved_rows(const Graph& graph, Graph::Index index, std::int64_t length) {
    const Step& step = graph[index];
    std::vector<View> parts;
    if (const std::optional<View> operand = moved_operand(graph, index))
        parts.push_back(*operand);
    else if (step.is<Concatenate>() && !step.is_pinned)
        for (std::size_t i = 0; i < step.inputs.size(); ++i)
            parts.push_back(step.inputs[Slot::src[i]]);
    const auto is_rows = [&](const View& part) { return has_rows(part, length) && part.storage == parts[0].storage; };
    const bool can = !step.is_constant && has_rows(step.dst(), length) && std::ranges::all_of(parts, is_rows);
    return can ? parts : std::vector<View>{};
}

/// Such steps, each the only reader of the one before.
class Moves {
public:
    Moves(Graph& graph, Graph::Index last, std::int64_t length) : graph_{graph}, last_{last}, length_{length} {
        for (std::optional<Graph::Index> index = last; index;) {
            const std::vector<View> parts = moved_rows(graph, *index, length);
            if (parts.empty() || graph.recipe().storages[parts[0].storage].is_state)
                break;
            steps_.insert(steps_.begin(), *index);
            source_ = parts[0];
            index = graph.producer_for(*index, source_);
        }
    }

    /// Returns whether it has added steps, which may be dead.
    bool remove() {
        return !steps_.empty() && (into_norm_before() || into_reader() || into_one_step() || !tables_.empty());
    }

private:
    /// A norm of each row may as well come after the moves.
    bool into_norm_before() {
        const std::optional<Graph::Index> index = graph_.producer_for(steps_.front(), source_);
        const View dst = graph_[last_].dst();
        const std::optional<View> rows = reshaped(dst, {dst.info.elements() / length_, length_});
        if (!index || !rows || !is_row_norm(graph_[*index]) || graph_[*index].is_constant ||
            graph_[*index].fusion.prologue)
            return false;
        Step norm = graph_[*index];
        const View src = norm.inputs[Slot::src];
        if (!is_float(src.info.type) || !has_rows(norm.dst(), length_) || norm.dst().offset != 0 ||
            src.info.strides != norm.dst().info.strides || dst.info.elements() > src.info.elements() ||
            graph_.recipe().storages[src.storage].is_state)
            return false;
        if (auto* const options = std::any_cast<LayerNormOptions>(&norm.options))
            options->axis = -1;
        norm.inputs.set(Slot::src, src.as({rows->info.shape, src.info.type}));
        norm.outputs = {{Slot::dst, *rows}};
        if (!norm.is_valid())
            return false;
        norm.inputs.set(Slot::src, graph_.add_tensor("gathered rows", {rows->info.shape, src.info.type}));
        gather(norm.fusion.prologue, src, *rows);
        norm.name += " + " + names();
        graph_.replace(last_, std::move(norm));
        return true;
    }

    bool into_reader() {
        const std::size_t storage = graph_[last_].dst().storage;
        if (graph_.readers(storage).size() != 1)
            return false;
        const Graph::Index index = *graph_.readers(storage).begin();
        Step reader = graph_[index];
        const bool is_norm = is_row_norm(reader) && reader.fusion.prologue;
        const std::optional<Expression> own = is_norm ? reader.fusion.prologue : reader.expression();
        if (!own || !graph_.producer_for(index, graph_[last_].dst()) || reader.views_of(storage) != 1 ||
            (is_norm ? reader.inputs[Slot::src] : reader.dst()).info.strides.back() != 1)
            return false;
        const auto moved = std::ranges::find(own->operands, storage, &View::storage);
        const auto gathers_it = [&](const Expression::Node& node) {
            return node.as<Expression::Gather>() != nullptr && own->operand_of(node.arguments[0])->storage == storage;
        };
        if (moved == own->operands.end() || !has_rows(*moved, length_) || std::ranges::any_of(own->nodes, gathers_it))
            return false;

        Expression merged;
        merged.append(*own, [&](Expression::Value value) {
            return own->operand_of(value) == &*moved ? std::optional{gather(merged, first_row(), *moved)}
                                                     : std::nullopt;
        });
        if (!(is_norm ? fits_in(reader, merged, {}) : merged.fits(Expression::alone)))
            return false;
        if (is_norm)
            reader.fusion.prologue = std::move(merged);
        else
            reader = Step::of(std::move(merged), reader.dst(), reader.name);
        reader.name = names() + " + " + reader.name;
        graph_.replace(index, std::move(reader));
        return true;
    }

    bool into_one_step() {
        if (steps_.size() == 1)
            return false;
        const View dst = graph_[last_].dst();
        Expression rows;
        gather(rows, first_row(), dst);
        graph_.replace(last_, Step::of(std::move(rows), dst, names()));
        return true;
    }

    /// The elements that `moved` has of the last step's results, from a tensor that is laid out as the source.
    Expression::Value gather(Expression& expression, const View& source, const View& moved) {
        make_tables();
        Dims strides(moved.info.rank());
        strides.back() = 1;
        const View offsets = table_for(moved);
        const Expression::Value first = expression.load(source.restrided(moved.info.shape, strides));
        return expression.gather(first, expression.load(offsets.as(broadcast_to(offsets.info, moved.info.shape))));
    }

    /// In `prepare`, the same steps move the offsets of the source's rows.
    void make_tables() {
        if (!tables_.empty())
            return;
        const auto add = [&](Step step) {
            step.is_constant = true;
            graph_.insert_before(last_, std::move(step));
        };
        const RangeOptions offsets{.limit = static_cast<long double>(elements_in(source_)),
                                   .delta = static_cast<long double>(length_)};
        add(Step::of<Range>(offsets, {}, add_table(source_)));
        for (const Graph::Index index : steps_) {
            Arguments parts;
            for (const View& part : moved_rows(graph_, index, length_))
                parts.emplace_back(graph_[index].is<Concatenate>() ? Slot::src[parts.size()] : Slot::src,
                                   table_for(part));
            add_table(graph_[index].dst());
            const View dst = table_for(graph_[index].dst());
            const std::optional<ConcatenateOptions> options = graph_[index].as<Concatenate>();
            add(options ? Step::of<Concatenate>(*options, parts, dst) : Step::of<Copy>({}, parts, dst));
        }
    }

    [[nodiscard]] std::int64_t elements_in(const View& view) const {
        return static_cast<std::int64_t>(graph_.recipe().storages[view.storage].size / size_of(view.info.type));
    }

    View add_table(const View& rows) {
        TensorInfo info{{ceil_div(elements_in(rows), length_)}, DataType::s32};
        info.constant = true;
        return tables_[rows.storage] = graph_.add_tensor("offsets of rows", info);
    }

    /// One element for each row.
    [[nodiscard]] View table_for(const View& rows) const {
        Dims shape = rows.info.shape, strides = rows.info.strides;
        std::ranges::for_each(strides, [&](std::int64_t& stride) { stride /= length_; });
        shape.back() = strides.back() = 1;
        const auto first = static_cast<std::int64_t>(rows.offset / size_of(rows.info.type)) / length_;
        return tables_.at(rows.storage).restrided(shape, strides, first);
    }

    /// Of the source's storage.
    [[nodiscard]] View first_row() const { return {source_.storage, 0, source_.info}; }

    [[nodiscard]] std::string names() const {
        std::string all;
        for (const Graph::Index index : steps_)
            all += (all.empty() ? "" : " + ") + graph_[index].name;
        return all;
    }

    Graph& graph_;
    Graph::Index last_;
    std::int64_t length_;
    std::vector<Graph::Index> steps_;
    View source_;
    std::map<std::size_t, View> tables_;
};

} // namespace

void gather_rows(Graph& graph) {
    const std::vector<Graph::Index> order = graph.order();
    bool has_changed = false;
    for (const Graph::Index index : order | std::views::reverse) {
        if (!graph.has(index) || graph[index].outputs.size() != 1)
            continue;
        const Dims shape = graph[index].dst().info.shape;
        if (!shape.empty() && shape.back() > 0 && shape.back() % widest_vector == 0)
            has_changed |= Moves{graph, index, shape.back()}.remove();
    }
    if (has_changed)
        graph.remove_dead();
}

} // namespace cleat::detail
