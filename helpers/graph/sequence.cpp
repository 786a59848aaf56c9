#include <cleat/sequence.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/device/fork.hpp"
#include "helpers/graph/compile.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/recipe/builder.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

namespace cleat {

using namespace detail;

namespace {

/// An entry of a wiring, with its name looked up.
struct Wire {
    Slot slot;
    const std::string* name;
    const View* found; ///< Null if there is no such tensor yet.
};
using Wires = std::vector<Wire>;

std::string in_quotes(const std::string& name) { return '\'' + name + '\''; }

const View& existing(const View* found, const std::string& name) {
    if (found == nullptr)
        refuse("no tensor is named '{}': it is not an input, and no operator has written it", name);
    return *found;
}

const Wire& wire_of(const Wires& wires, Slot slot) {
    if (const auto count = std::ranges::count(wires, slot, &Wire::slot); count != 1)
        refuse("slot '{}' must be wired once, got {} wires", slot.name(), count);
    return *std::ranges::find(wires, slot, &Wire::slot);
}

/// Whether an operand that an operator was configured for may be this tensor.
void check_agreement(const Wire& wire, const TensorInfo& wanted) {
    const TensorInfo& given = existing(wire.found, *wire.name).info;
    if (wanted.type != given.type || wanted.quantization != given.quantization || !same_addresses(wanted, given) ||
        wanted.alignment > given.alignment || (wanted.constant && !given.constant))
        refuse("slot '{}' was configured for {}, but '{}' is {}", wire.slot.name(), to_string(wanted), *wire.name,
               to_string(given));
}

/// The operands that need no inferring. None of the outputs is constant, as `configure` demands.
Operands known_operands(const Declaration& kind, const Wires& wires, const Operands& outputs) {
    Operands operands;
    for (auto [slot, info] : outputs) {
        if (!is_output(kind, slot))
            refuse("slot '{}' is not an output", slot.name());
        info.constant = false;
        operands.add(slot, std::move(info));
    }
    for (const auto& [slot, name, found] : wires)
        if (!is_output(kind, slot) || (found != nullptr && operands.find(slot) == nullptr))
            operands.add(slot, existing(found, *name).info);
    return operands;
}

/// The operands of a valid call on the wired tensors.
Operands operands_for(const Declaration& kind, const Wires& wires, const std::any& options, const Operands& outputs) {
    Operands operands = with_error_prefix(kind.name, [&] { return known_operands(kind, wires, outputs); });
    std::optional<Operands> inferred;
    for (const Wire& wire : wires) {
        if (operands.find(wire.slot) != nullptr)
            continue;
        const Operands& all = inferred ? *inferred : inferred.emplace(kind.infer(operands, options));
        operands.add(wire.slot, with_error_prefix(kind.name, [&] { return all.at(wire.slot); }));
    }
    check_call(kind, operands, options);
    return operands;
}

void check_constant(const Recipe& part, const Wires& wires, const Operands& outputs) {
    for (const auto& [slot, info] : part.inputs)
        if (!info.constant)
            refuse("an output is constant, but '{}' in slot '{}' is not", *wire_of(wires, slot).name, slot.name());
    for (const auto& [slot, info] : part.outputs)
        if (outputs.find(slot) == nullptr || !outputs.at(slot).constant || wire_of(wires, slot).found != nullptr)
            refuse("an output is constant, so slot '{}' must make a new constant tensor", slot.name());
}

bool overlap(const View& left, const View& right) {
    return left.storage == right.storage &&
           std::max(left.offset, right.offset) <
               std::min(left.offset + left.info.bytes(), right.offset + right.info.bytes());
}

} // namespace

struct Sequence::State {
    State(const Context& context, std::string name) : recipe{std::move(name), context} {
        if (ContextState& shared = ContextState::of(context);
            shared.device.has_ptx && shared.programs.size() == 0 && !is_forked())
            loading = shared.compiler.load_ahead();
    }

    /// For the tensors and the steps, which are many and all go at once.
    std::pmr::monotonic_buffer_resource arena;
    /// The operands and the storages of the named tensors. `build` adds the steps to a copy.
    Recipe recipe;
    std::pmr::unordered_map<std::string_view, View> tensors{&arena};
    std::vector<std::shared_ptr<const Step>> steps;
    std::future<void> loading;

    const View* find(const std::string& name) const {
        const auto found = tensors.find(name);
        return found != tensors.end() ? &found->second : nullptr;
    }

    const View& add_tensor(std::string_view name, View view) {
        char* const kept = static_cast<char*>(arena.allocate(name.size(), 1));
        return tensors.try_emplace({kept, name.copy(kept, name.size())}, std::move(view)).first->second;
    }

    const View& tensor(const std::string& name) const { return existing(find(name), name); }

    Wires look_up(const Wiring& wiring) const {
        Wires wires;
        wires.reserve(wiring.size());
        for (const auto& [slot, name] : wiring)
            wires.push_back({slot, &name, find(name)});
        return wires;
    }

    void check_new_name(const std::string& name) const {
        if (tensors.contains(name))
            refuse("a tensor named '{}' exists already", name);
    }

    bool is_input(const View& view) const {
        const std::optional<Slot>& slot = recipe.storages[view.storage].slot;
        return slot && recipe.inputs.find(*slot) != nullptr;
    }

    bool is_variable_input(Slot slot) const {
        const TensorInfo* const info = recipe.inputs.find(slot);
        return info != nullptr && !info->constant;
    }

    Slot free_slot(Slot wanted, Slot otherwise) const {
        const Slot slot = wanted == Slot{} ? otherwise : wanted;
        if (recipe.inputs.find(slot) != nullptr || recipe.outputs.find(slot) != nullptr)
            refuse("slot '{}' is taken already", slot.name());
        return slot;
    }

    void check_output(const Recipe& part, const Wires& wires, const Operand& output) const {
        const Wire& own = wire_of(wires, output.slot);
        if (own.found != nullptr) {
            check_agreement(own, output.info);
            if (is_input(*own.found))
                refuse("slot '{}' would write to '{}', which is an input and not a state", own.slot.name(), *own.name);
            if (recipe.storages[own.found->storage].constant)
                refuse("slot '{}' would write to '{}', which is constant", own.slot.name(), *own.name);
        }
        for (const Wire& other : wires) {
            const bool both_exist = own.found != nullptr && other.found != nullptr;
            if (other.slot == own.slot || !(both_exist ? overlap(*own.found, *other.found) : *own.name == *other.name))
                continue;
            if (!both_exist || own.found->offset != other.found->offset ||
                std::ranges::count(part.in_place, InPlace{own.slot, other.slot}) == 0)
                refuse("slot '{}' writes '{}', which overlaps '{}' in slot '{}'", own.slot.name(), *own.name,
                       *other.name, other.slot.name());
        }
    }

    void check_wiring(const Recipe& part, const Wires& wires) const {
        if (part.context.handle() != recipe.context.handle() || part.context.device() != recipe.context.device())
            refuse("it was configured for another context or device");
        for (const Wire& wire : wires)
            if (part.inputs.find(wire.slot) == nullptr && part.outputs.find(wire.slot) == nullptr)
                refuse("it was configured without a slot '{}'", wire.slot.name());
        for (const auto& [slot, info] : part.inputs)
            check_agreement(wire_of(wires, slot), info);
        for (const Slot state : part.states)
            check_agreement(wire_of(wires, state), part.outputs.at(state));
        for (const Operand& output : part.outputs)
            check_output(part, wires, output);
    }

    /// Makes the new tensors that `part` writes, and records where its operands lie.
    void add_step(const Recipe& part, const Wires& wires, Step&& step) {
        for (const auto& [listed, views] : {std::pair{&part.inputs, &step.inputs}, {&part.outputs, &step.outputs}}) {
            views->reserve(listed->size());
            for (const auto& [slot, info] : *listed) {
                auto [wired, name, found] = wire_of(wires, slot);
                if (found == nullptr)
                    found =
                        &add_tensor(*name, add_storage(recipe, *name, step.is_constant ? info.as_constant() : info));
                views->emplace_back(slot, found->as(info));
            }
        }
        for (const Slot state : part.states)
            if (step.configured) // Its other results may depend on them.
                step.inputs.emplace_back(state, step.outputs[state]);
            else
                step.updates_state = true;
        step.name = part.name;
        if (!step.outputs.empty())
            steps.push_back(std::allocate_shared<Step>(std::pmr::polymorphic_allocator<Step>{&arena}, std::move(step)));
    }
};

Sequence::Sequence(const Context& context, std::string name)
    : state_{std::make_unique<State>(context, std::move(name))} {}
Sequence::Sequence(Sequence&&) noexcept = default;
Sequence& Sequence::operator=(Sequence&&) noexcept = default;
Sequence::~Sequence() = default;

Slot Sequence::input(const std::string& name, const TensorInfo& info, Slot slot) {
    Recipe& recipe = state_->recipe;
    return with_error_prefix(recipe.name, [&] {
        state_->check_new_name(name);
        check_descriptor(info, in_quotes(name), false);
        slot = state_->free_slot(slot, Slot{"input"}[recipe.inputs.size()]);
        recipe.inputs.add(slot, info);
        state_->add_tensor(name, add_storage(recipe, name, info, slot));
        return slot;
    });
}

Slot Sequence::state(const std::string& name, const TensorInfo& info, Slot slot) {
    Recipe& recipe = state_->recipe;
    return with_error_prefix(recipe.name, [&] {
        state_->check_new_name(name);
        check_descriptor(info, in_quotes(name), true);
        slot = state_->free_slot(slot, Slot{"state"}[recipe.states.size()]);
        recipe.outputs.add(slot, info);
        recipe.states.push_back(slot);
        state_->add_tensor(name, add_storage(recipe, name, info, slot));
        recipe.storages.back().is_state = true;
        return slot;
    });
}

Slot Sequence::output(const std::string& name, Slot slot) {
    Recipe& recipe = state_->recipe;
    return with_error_prefix(recipe.name, [&] {
        const View& view = state_->tensor(name);
        Storage& storage = recipe.storages[view.storage];
        if (storage.slot)
            refuse("'{}' cannot be an output: it is in slot '{}' already; append a copy", name, storage.slot->name());
        if (storage.constant)
            refuse("'{}' cannot be an output: it is constant, so no run would write it; append a copy", name);
        const TensorInfo& whole = state_->tensor(storage.label).info;
        check_descriptor(view.info, in_quotes(name), true);
        const bool fills_storage = view.info.elements() * size_of(view.info.type) == storage.size;
        if (view.offset != 0 || !(fills_storage || same_addresses(view.info, whole)))
            refuse("'{}' cannot be an output: it is only a part of '{}'; append a copy", name, storage.label);
        slot = state_->free_slot(slot, Slot{"output"}[recipe.outputs.size() - recipe.states.size()]);
        storage.slot = slot;
        storage.is_temporary = false;
        storage.alignment = whole.alignment;
        recipe.outputs.add(slot, view.info.with_alignment(storage.alignment));
        return slot;
    });
}

void Sequence::alias(const std::string& name, const std::string& of, const TensorInfo& info, std::uint64_t offset) {
    with_error_prefix(state_->recipe.name, [&] {
        state_->check_new_name(name);
        check_descriptor(info, in_quotes(name), false);
        const View& base = state_->tensor(of);
        if (offset > base.info.bytes() || info.bytes() > base.info.bytes() - offset)
            refuse("'{}' spans {} bytes from offset {}, but '{}' has {}", name, info.bytes(), offset, of,
                   base.info.bytes());
        if (info.alignment > base.info.alignment || offset % info.alignment != 0)
            refuse("'{}' promises an alignment of {}, but lies at offset {} in '{}', which promises {}", name,
                   info.alignment, offset, of, base.info.alignment);
        if (info.constant && !base.info.constant)
            refuse("'{}' is constant, but '{}' is not", name, of);
        state_->add_tensor(name, View{base.storage, base.offset + offset, info});
    });
}

void Sequence::append(const Declaration& kind, const Wiring& wiring, const std::any& options, const Operands& outputs) {
    with_error_prefix(state_->recipe.name, [&] {
        const Context& context = state_->recipe.context;
        const Wires wires = state_->look_up(wiring);
        const Operands operands = operands_for(kind, wires, options, outputs);
        const Recipe part = empty_recipe(kind, context, operands, options);
        const bool constant = std::ranges::any_of(outputs, [](const Operand& o) { return o.info.constant; });
        with_error_prefix(kind.name, [&] {
            state_->check_wiring(part, wires);
            if (constant)
                check_constant(part, wires, outputs);
        });
        Step step{.kind = dynamic_cast<const Implementation*>(&kind), .options = options, .is_constant = constant};
        if (step.kind == nullptr)
            step.configured = kind.configure(context, operands, options);
        state_->add_step(part, wires, std::move(step));
    });
}

void Sequence::append(const Operator& op, const Wiring& wiring) {
    const Recipe& part = Plan::of(op).recipe;
    const Wires wires = state_->look_up(wiring);
    with_error_prefix(state_->recipe.name + ": " + part.name, [&] { state_->check_wiring(part, wires); });
    // One that the sequence would configure just so may be fused.
    const Context& context = state_->recipe.context;
    if (part.kind != nullptr && part.context.variant() == context.variant() &&
        part.context.tuning() == context.tuning())
        state_->add_step(part, wires,
                         {.kind = dynamic_cast<const Implementation*>(part.kind), .options = part.options});
    else
        state_->add_step(part, wires, {.configured = op});
}

TensorInfo Sequence::info(const std::string& name) const {
    return with_error_prefix(state_->recipe.name, [&] { return state_->tensor(name).info; });
}

Operator Sequence::build(const BuildOptions& options) const {
    const auto build_with = [&](bool fuse) {
        Recipe whole = compile({state_->recipe, state_->steps}, {fuse, options.factors, options.streamed});
        if (state_->loading.valid())
            state_->loading.get();
        return Plan::to_operator(std::move(whole));
    };
    return with_error_prefix(state_->recipe.name, [&] {
        check_not_forked();
        if (options.streamed && !state_->is_variable_input(options.streamed->slot))
            refuse("slot '{}' cannot be streamed: it is no input, or a constant one", options.streamed->slot.name());
        try {
            return build_with(options.fuse);
        } catch (const Error& error) {
            // Fused steps have programs of their own, which a context that does not compile may lack.
            if (!options.fuse || error.code() != ErrorCode::unsupported ||
                ContextState::compiles(state_->recipe.context))
                throw;
            return build_with(false);
        }
    });
}

} // namespace cleat
