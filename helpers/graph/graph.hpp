// A Sequence as its passes see it: steps that read and write views of storages.
#pragma once

#include <cleat/operator.hpp>

#include "helpers/declaration/implementation.hpp"

#include <memory>
#include <memory_resource>
#include <set>
#include <unordered_map>

namespace cleat::detail {

struct Step {
    /// Null for one that is `configured`, and so stays as it is.
    const Implementation* kind = nullptr;
    std::any options{};
    std::optional<Operator> configured{};
    /// No output is marked constant, as `configure` demands.
    Arguments inputs{}, outputs{};
    Fusion fusion{};
    /// For people: the operators whose work it does.
    std::string name{};

    /// All of its work belongs to `prepare`.
    bool is_constant = false;
    /// The passes leave it and its tensors alone, since they cannot tell what it depends on.
    bool is_pinned = false;
    /// It writes only a part of each state among its outputs, and rounds to their type.
    bool updates_state = false;
    /// It is a cast of a cast to a narrow float, which is how a model asks for rounding.
    bool rounds_input = false;
    /// A pass made it, so a variant that is forced on the caller's steps does not apply.
    bool is_derived = false;
    /// See Launch.
    std::size_t streamed_bytes = 0;

    template <class Op>
    static Step of(const typename Op::Options& options, Arguments inputs, View dst) {
        return of(Op::declaration(), options, std::move(inputs), std::move(dst));
    }
    static Step of(const Declaration& kind, std::any options, Arguments inputs, View dst);
    /// `dst = expression`, in place of steps of this name.
    static Step of(Expression expression, const View& dst, std::string name);

    template <class... Ops>
    [[nodiscard]] bool is() const {
        return ((kind == &Ops::declaration()) || ...);
    }
    /// Its options, if it is a call of this operator.
    template <class Op>
    [[nodiscard]] std::optional<typename Op::Options> as() const {
        if (!is<Op>())
            return std::nullopt;
        return options.has_value() ? std::any_cast<typename Op::Options>(options) : typename Op::Options{};
    }

    [[nodiscard]] const View& dst() const { return outputs.front().second; }
    [[nodiscard]] Operands operands() const { return inputs.descriptors().add(outputs.descriptors()); }
    [[nodiscard]] bool is_valid() const { return kind->validate(operands(), options).ok(); }
    /// How many of its views, those of its expressions too, lie in the storage.
    [[nodiscard]] std::size_t views_of(std::size_t storage) const;
    /// Its work, if a pass may touch it and it goes element by element.
    [[nodiscard]] std::optional<Expression> expression() const;

    /// Calls `visit(view, writes)` for each view, those of its expressions too.
    template <class Self, class Visit>
    static void for_each_view(Self& step, const Visit& visit) {
        for (auto& [slot, view] : step.inputs)
            visit(view, slot == Slot::src && step.fusion.prologue);
        for (auto* expression : {&step.fusion.prologue, &step.fusion.epilogue, &step.fusion.producer.epilogue})
            for (auto& view : expression->operands)
                visit(view, false);
        for (auto* earlier : {&step.fusion.producer.operands, &step.fusion.gate})
            for (auto& [slot, view] : *earlier)
                visit(view, slot == Slot::dst);
        for (auto& [slot, view] : step.outputs)
            visit(view, true);
    }
};

/// Steps keep their indices. Every change takes a time that does not grow with the graph.
class Graph {
public:
    using Index = std::size_t;
    using Indices = std::pmr::set<Index>;

    /// `recipe` has the operands and the storages, and no launches. The steps stay as they are: a change replaces one.
    Graph(Recipe recipe, std::vector<std::shared_ptr<const Step>> steps);

    [[nodiscard]] const Recipe& recipe() const { return recipe_; }
    /// After this, only the steps and their order may be asked for.
    [[nodiscard]] Recipe take_recipe() { return std::move(recipe_); }
    /// Those that are there now, in the order in which they run.
    [[nodiscard]] std::vector<Index> order() const;
    [[nodiscard]] bool has(Index index) const { return steps_[index] != nullptr; }
    [[nodiscard]] const Step& operator[](Index index) const { return *steps_[index]; }
    /// That of the step, made once for all passes, or nothing if the step has gone. A change of the step ends it.
    [[nodiscard]] const std::optional<Expression>& expression(Index index) const;
    /// The operand that the step only loads and stores, perhaps in another type. It lasts as long as that expression.
    [[nodiscard]] const View* copied_operand(Index index) const;
    [[nodiscard]] bool is_before(Index left, Index right) const { return places_[left] < places_[right]; }

    [[nodiscard]] const Indices& readers(std::size_t storage) const { return uses_[storage].readers; }
    [[nodiscard]] const Indices& writers(std::size_t storage) const { return uses_[storage].writers; }
    /// Whether no slot has the storage, so that passes may do with it as they like.
    [[nodiscard]] bool is_private(std::size_t storage) const { return !recipe_.storages[storage].slot; }
    /// The step that is alone in writing a view's storage, unless that is pinned or writes more.
    [[nodiscard]] std::optional<Index> producer(const View& view) const;
    /// The same, if nothing but `reader` needs what it writes.
    [[nodiscard]] std::optional<Index> producer_for(Index reader, const View& view) const;
    /// What a view holds, as an expression of what its producer reads.
    [[nodiscard]] std::optional<Expression> expression_for(const View& view) const;

    View add_tensor(std::string label, const TensorInfo& info);
    /// Each comes after those that were inserted there earlier.
    void insert_before(Index next, Step step) { insert(next, true, std::move(step)); }
    void insert_after(Index previous, Step step) { insert(previous, false, std::move(step)); }
    /// Steps that are left with no readers go too.
    void replace(Index index, Step step);
    void replace_all(std::vector<std::pair<Index, Step>> changes);
    void remove(Index index);
    /// Removes all whose results nothing reads.
    void remove_dead();
    void mark_constant(std::size_t storage);

    /// Judges what a step would have in place of a view.
    using Accepts = std::function<bool(const Step& step, const View& before, const View& after)>;
    /// Has the readers of the storage of `from`, and if asked its producer, use `to` in its place. Does nothing, and
    /// returns false, unless all of them can and each is accepted.
    bool redirect(const View& from, const View& to, bool with_producer, const Accepts& accepts = {});

private:
    struct Uses {
        explicit Uses(std::pmr::memory_resource& arena) : readers{&arena}, writers{&arena} {}
        Indices readers, writers;
    };

    void pin_unsafe_steps();
    void insert(Index neighbour, bool before, Step step);
    void link(Index index);
    // These add the storages that the step has read to `read`.
    void unlink(Index index, std::vector<std::size_t>& read);
    void exchange(Index index, Step&& step, std::vector<std::size_t>& read);
    void remove_unread(std::vector<std::size_t> storages);

    /// For the thousands of small nodes below, which the heap is slow to give and take back.
    std::pmr::monotonic_buffer_resource arena_;
    Recipe recipe_;
    std::vector<std::shared_ptr<const Step>> steps_;
    /// They sort as the steps run. A step that is inserted extends the place of its neighbour.
    std::pmr::vector<std::pmr::vector<Index>> places_{&arena_};
    std::vector<Uses> uses_;
    mutable std::pmr::unordered_map<Index, std::optional<Expression>> expressions_{&arena_};
};

} // namespace cleat::detail
