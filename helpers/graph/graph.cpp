#include "helpers/graph/graph.hpp"

#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace cleat::detail {

namespace {

/// Ends the place of a step: after those that are inserted before it, and before those that are inserted after it.
constexpr Graph::Index own_place = std::numeric_limits<Graph::Index>::max() / 2;

Step& copy_to_change(std::shared_ptr<const Step>& step) {
    const auto copy = std::make_shared<Step>(*step);
    step = copy;
    return *copy;
}

} // namespace

Step Step::of(const Declaration& kind, std::any options, Arguments inputs, View dst) {
    dst.info.constant = false;
    return {.kind = &dynamic_cast<const Implementation&>(kind),
            .options = std::move(options),
            .inputs = std::move(inputs),
            .outputs = {{Slot::dst, std::move(dst)}},
            .name = std::string{kind.name},
            .is_derived = true};
}

Step Step::of(Expression expression, const View& dst, std::string name) {
    Step step = of(elementwise_chain(), {}, {}, dst.as(dst.info.quantized(Quantization{})));
    step.fusion.epilogue = std::move(expression);
    step.name = std::move(name);
    return step;
}

std::size_t Step::views_of(std::size_t storage) const {
    std::size_t count = 0;
    for_each_view(*this, [&](const View& view, bool /*writes*/) { count += view.storage == storage ? 1 : 0; });
    return count;
}

std::optional<Expression> Step::expression() const {
    if (is_pinned || outputs.size() != 1 || dst().info.elements() == 0)
        return std::nullopt;
    if (kind == &elementwise_chain())
        return fusion.epilogue;
    Arguments all;
    all.reserve(inputs.size() + 1);
    all.assign(inputs.begin(), inputs.end());
    all.push_back(outputs.front());
    std::optional<Expression> own = kind->expression(all, options);
    if (!own || !rounds_input)
        return own;
    Expression rounded;
    rounded.append(*own, [&](Expression::Value value) -> std::optional<Expression::Value> {
        const View* src = own->operand_of(value);
        if (src == nullptr)
            return std::nullopt;
        return rounded.add({Expression::Cast{src->info.type}, false, {rounded.load(*src)}});
    });
    return rounded;
}

Graph::Graph(Recipe recipe, std::vector<std::shared_ptr<const Step>> steps)
    : recipe_{std::move(recipe)}, steps_{std::move(steps)} {
    uses_.reserve(2 * recipe_.storages.size()); // Passes add some.
    while (uses_.size() < recipe_.storages.size())
        uses_.emplace_back(arena_);
    for (Index index = 0; index < steps_.size(); ++index) {
        places_.emplace_back().assign({index, own_place});
        link(index);
    }
    pin_unsafe_steps();
}

/// Passes move steps and change types. That is safe for a storage that is written before it is read, and in one type.
void Graph::pin_unsafe_steps() {
    std::vector<std::optional<DataType>> types(uses_.size());
    std::vector<bool> is_punned(uses_.size()), is_overwritten_state(uses_.size());
    for (const std::shared_ptr<const Step>& step : steps_)
        Step::for_each_view(*step, [&](const View& view, bool writes) {
            if (writes && !step->updates_state && recipe_.storages[view.storage].is_state)
                is_overwritten_state[view.storage] = true;
            if (std::exchange(types[view.storage], view.info.type).value_or(view.info.type) != view.info.type)
                is_punned[view.storage] = true;
        });
    for (std::shared_ptr<const Step>& step : steps_) {
        bool is_unsafe = step->kind == nullptr;
        Step::for_each_view(*step, [&](const View& view, bool writes) {
            const auto& [readers, writers] = uses_[view.storage];
            const bool is_reused = !readers.empty() && !writers.empty() && *readers.begin() <= *writers.rbegin();
            is_unsafe |= is_reused || is_overwritten_state[view.storage] ||
                         (writes && (writers.size() > 1 || is_punned[view.storage]));
        });
        if (is_unsafe)
            copy_to_change(step).is_pinned = true;
    }
}

std::vector<Graph::Index> Graph::order() const {
    std::vector<Index> indices;
    for (Index index = 0; index < steps_.size(); ++index)
        if (has(index))
            indices.push_back(index);
    // The caller's steps are in order already, and passes insert few.
    const auto before = [&](Index left, Index right) { return is_before(left, right); };
    const auto inserted =
        std::ranges::partition_point(indices, [&](Index index) { return places_[index].size() == 2; });
    std::sort(inserted, indices.end(), before);
    std::ranges::inplace_merge(indices, inserted, before);
    // What is constant depends on nothing else, and a pass may need it earlier than the caller did.
    std::ranges::stable_partition(indices, [&](Index index) { return (*this)[index].is_constant; });
    return indices;
}

std::optional<Graph::Index> Graph::producer(const View& view) const {
    if (!view || uses_[view.storage].writers.size() != 1)
        return std::nullopt;
    const Index index = *uses_[view.storage].writers.begin();
    const Step& step = (*this)[index];
    const bool writes_only_it =
        step.outputs.size() == 1 && step.dst().storage == view.storage && !step.fusion.keeps_src;
    return !step.is_pinned && writes_only_it ? std::optional{index} : std::nullopt;
}

std::optional<Graph::Index> Graph::producer_for(Index reader, const View& view) const {
    const bool is_alone =
        view && is_private(view.storage) && readers(view.storage).size() == 1 && readers(view.storage).contains(reader);
    return is_alone ? producer(view) : std::nullopt;
}

const std::optional<Expression>& Graph::expression(Index index) const {
    const auto [known, is_new] = expressions_.try_emplace(index);
    if (is_new && has(index))
        known->second = (*this)[index].expression();
    return known->second;
}

const View* Graph::copied_operand(Index index) const {
    if (!has(index) || (*this)[index].inputs.size() > 1)
        return nullptr;
    const std::optional<Expression>& own = expression(index);
    return own ? own->operand_of(own->result) : nullptr;
}

std::optional<Expression> Graph::expression_for(const View& view) const {
    const std::optional<Index> index = producer(view);
    std::optional<Expression> expression = index ? this->expression(*index) : std::nullopt;
    if (!index || !expression)
        return std::nullopt;
    for (View& operand : expression->operands) {
        std::optional<View> seen = remap(view, (*this)[*index].dst(), operand);
        if (!seen)
            return std::nullopt;
        operand = *std::move(seen);
    }
    return expression;
}

View Graph::add_tensor(std::string label, const TensorInfo& info) {
    uses_.emplace_back(arena_);
    return add_storage(recipe_, std::move(label), info);
}

void Graph::insert(Index neighbour, bool before, Step step) {
    std::pmr::vector<Index> place{places_[neighbour], &arena_};
    place.back() = (before ? 0 : own_place) + steps_.size();
    place.push_back(own_place);
    places_.push_back(std::move(place));
    steps_.push_back(std::make_shared<const Step>(std::move(step)));
    link(steps_.size() - 1);
}

void Graph::link(Index index) {
    Step::for_each_view((*this)[index], [&](const View& view, bool writes) {
        (writes ? uses_[view.storage].writers : uses_[view.storage].readers).insert(index);
    });
}

void Graph::unlink(Index index, std::vector<std::size_t>& read) {
    read.reserve(8);
    Step::for_each_view((*this)[index], [&](const View& view, bool writes) {
        (writes ? uses_[view.storage].writers : uses_[view.storage].readers).erase(index);
        if (!writes)
            read.push_back(view.storage);
    });
    steps_[index].reset();
    expressions_.erase(index);
}

void Graph::exchange(Index index, Step&& step, std::vector<std::size_t>& read) {
    unlink(index, read);
    steps_[index] = std::make_shared<const Step>(std::move(step));
    link(index);
}

void Graph::replace(Index index, Step step) {
    std::vector<std::size_t> read;
    exchange(index, std::move(step), read);
    remove_unread(std::move(read));
}

void Graph::replace_all(std::vector<std::pair<Index, Step>> changes) {
    std::vector<std::size_t> read;
    for (auto& [index, step] : changes)
        exchange(index, std::move(step), read);
    remove_unread(std::move(read));
}

void Graph::remove(Index index) {
    std::vector<std::size_t> read;
    unlink(index, read);
    remove_unread(std::move(read));
}

void Graph::remove_unread(std::vector<std::size_t> storages) {
    const auto is_unread = [&](std::size_t storage) { return is_private(storage) && readers(storage).empty(); };
    while (!storages.empty()) {
        const std::size_t storage = storages.back();
        storages.pop_back();
        if (!is_unread(storage))
            continue;
        for (const Index writer : Indices{uses_[storage].writers}) {
            bool is_dead = true;
            Step::for_each_view((*this)[writer],
                                [&](const View& view, bool writes) { is_dead &= !writes || is_unread(view.storage); });
            if (is_dead)
                unlink(writer, storages);
        }
    }
}

void Graph::remove_dead() {
    std::vector<std::size_t> storages(uses_.size());
    std::iota(storages.begin(), storages.end(), 0);
    remove_unread(std::move(storages));
}

void Graph::mark_constant(std::size_t storage) {
    recipe_.storages[storage].constant = true;
    recipe_.storages[storage].is_temporary = false;
    for (const Index reader : readers(storage)) {
        Step::for_each_view(copy_to_change(steps_[reader]),
                            [&](View& view, bool /*writes*/) { view.info.constant |= view.storage == storage; });
        expressions_.erase(reader);
    }
}

bool Graph::redirect(const View& from, const View& to, bool with_producer, const Accepts& accepts) {
    Indices users = readers(from.storage);
    if (with_producer)
        users.insert(uses_[from.storage].writers.begin(), uses_[from.storage].writers.end());
    std::vector<std::pair<Index, Step>> changed;
    for (const Index index : users) {
        Step step = (*this)[index];
        bool can = !step.is_pinned;
        Step::for_each_view(step, [&, storage = from.storage](View& view, bool writes) {
            if (view.storage != storage || !can)
                return;
            std::optional<View> moved = remap(view, from, to);
            can = moved && view.info.type == to.info.type && (!accepts || accepts((*this)[index], view, *moved));
            if (can) {
                moved->info.quantization = view.info.quantization;
                moved->info.constant &= !writes;
                view = *std::move(moved);
            }
        });
        if (!can)
            return false;
        changed.emplace_back(index, std::move(step));
    }
    replace_all(std::move(changed));
    return true;
}

} // namespace cleat::detail
