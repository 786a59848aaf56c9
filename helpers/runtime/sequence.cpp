#include <cleat/sequence.hpp>

#include "helpers/memory/layout.hpp"
#include "helpers/runtime/builder.hpp"
#include "helpers/runtime/plan.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <unordered_map>

namespace cleat {

using namespace detail;

namespace {

const std::string& wired_to(const Sequence::Wiring& wiring, Slot slot) {
    const auto is_slot = [&](const auto& wire) { return wire.first == slot; };
    if (const auto wires = std::ranges::count_if(wiring, is_slot); wires != 1)
        refuse("slot '{}' must be wired once, got {} wires", slot.name(), wires);
    return std::ranges::find_if(wiring, is_slot)->second;
}

bool overlap(const View& left, const View& right) {
    return left.storage == right.storage &&
           std::max(left.offset, right.offset) <
               std::min(left.offset + left.info.bytes(), right.offset + right.info.bytes());
}

} // namespace

struct Sequence::State {
    Recipe recipe;
    std::unordered_map<std::string, View> tensors{};

    const View& tensor(const std::string& name) const {
        const auto found = tensors.find(name);
        if (found == tensors.end())
            refuse("no tensor is named '{}': it is not an input, and no operator has written it", name);
        return found->second;
    }

    void check_new_name(const std::string& name) const {
        if (tensors.contains(name))
            refuse("a tensor named '{}' exists already", name);
    }

    bool is_input(const View& view) const {
        const std::optional<Slot>& slot = recipe.storages[view.storage].slot;
        return slot && recipe.inputs.find(*slot) != nullptr;
    }

    Slot free_slot(Slot wanted, Slot otherwise) const {
        const Slot slot = wanted == Slot{} ? otherwise : wanted;
        if (recipe.inputs.find(slot) != nullptr || recipe.outputs.find(slot) != nullptr)
            refuse("slot '{}' is taken already", slot.name());
        return slot;
    }

    /// Whether an operand that an operator was configured for may be this tensor.
    void check_agreement(const Operand& operand, const std::string& name) const {
        const View& view = tensor(name);
        const TensorInfo& wanted = operand.info;
        if (wanted.type != view.info.type || wanted.quantization != view.info.quantization ||
            !same_addresses(wanted, view.info) || wanted.alignment > view.info.alignment ||
            (wanted.constant && !view.info.constant))
            refuse("slot '{}' was configured for {}, but '{}' is {}", operand.slot.name(), to_string(wanted), name,
                   to_string(view.info));
    }

    void check_output(const Recipe& part, const Wiring& wiring, const Operand& output) const {
        const std::string& name = wired_to(wiring, output.slot);
        const auto existing = tensors.find(name);
        if (existing != tensors.end()) {
            check_agreement(output, name);
            if (is_input(existing->second))
                refuse("slot '{}' would write to '{}', which is an input", output.slot.name(), name);
        }
        for (const auto& [slot, other_name] : wiring) {
            const auto other = tensors.find(other_name);
            const bool both_exist = existing != tensors.end() && other != tensors.end();
            if (slot == output.slot || !(both_exist ? overlap(existing->second, other->second) : name == other_name))
                continue;
            if (!both_exist || existing->second.offset != other->second.offset ||
                std::ranges::count(part.in_place, InPlace{output.slot, slot}) == 0)
                refuse("slot '{}' writes '{}', which overlaps '{}' in slot '{}'", output.slot.name(), name, other_name,
                       slot.name());
        }
    }

    void check_wiring(const Recipe& part, const Wiring& wiring) const {
        if (part.context.handle() != recipe.context.handle() || part.context.device() != recipe.context.device())
            refuse("it was configured for another context or device");
        for (const auto& [slot, name] : wiring)
            if (part.inputs.find(slot) == nullptr && part.outputs.find(slot) == nullptr)
                refuse("it was configured without a slot '{}'", slot.name());
        for (const Operand& input : part.inputs)
            check_agreement(input, wired_to(wiring, input.slot));
        for (const Operand& output : part.outputs)
            check_output(part, wiring, output);
    }

    /// Copies the launches of `part`, with its operands replaced by named tensors and its scratch renumbered.
    void splice(const Recipe& part, const Wiring& wiring) {
        for (const auto& [slot, info] : part.outputs)
            if (const std::string& name = wired_to(wiring, slot); !tensors.contains(name))
                tensors.emplace(name, add_storage(recipe, name, info));

        std::vector<View> targets;
        for (const Storage& storage : part.storages) {
            targets.push_back(storage.slot ? tensor(wired_to(wiring, *storage.slot)) : View{recipe.storages.size()});
            if (!storage.slot)
                recipe.storages.push_back(storage);
        }

        const std::string step =
            part.outputs.size() == 0 ? part.name : wired_to(wiring, part.outputs.begin()->slot) + " = " + part.name;
        for (Launch launch : part.launches) {
            for (Binding& binding : launch.tensors)
                if (binding.storage != no_storage) {
                    binding.offset += targets[binding.storage].offset;
                    binding.storage = targets[binding.storage].storage;
                }
            launch.label = step + ": " + launch.label;
            recipe.launches.push_back(std::move(launch));
        }
        for (const std::string& note : part.notes)
            recipe.notes.push_back(text("{}: {}", step, note));
    }
};

Sequence::Sequence(const Context& context, std::string name)
    : state_{std::make_unique<State>(State{{std::move(name), context}})} {}
Sequence::Sequence(Sequence&&) noexcept = default;
Sequence& Sequence::operator=(Sequence&&) noexcept = default;
Sequence::~Sequence() = default;

Slot Sequence::input(const std::string& name, const TensorInfo& info, Slot slot) {
    Recipe& recipe = state_->recipe;
    return on_behalf_of(recipe.name, [&] {
        state_->check_new_name(name);
        check_descriptor(info, text("'{}'", name), false);
        slot = state_->free_slot(slot, Slot{"input"}[recipe.inputs.size()]);
        recipe.inputs.add(slot, info);
        state_->tensors.emplace(name, add_storage(recipe, name, info, slot));
        return slot;
    });
}

Slot Sequence::output(const std::string& name, Slot slot) {
    Recipe& recipe = state_->recipe;
    return on_behalf_of(recipe.name, [&] {
        const View& view = state_->tensor(name);
        Storage& storage = recipe.storages[view.storage];
        if (storage.slot)
            refuse("'{}' cannot be an output: it is in slot '{}' already; append a copy", name, storage.slot->name());
        const TensorInfo& whole = state_->tensor(storage.label).info;
        check_descriptor(view.info, text("'{}'", name), true);
        const bool fills_storage = view.info.elements() * size_of(view.info.type) == storage.size;
        if (view.offset != 0 || !(fills_storage || same_addresses(view.info, whole)))
            refuse("'{}' cannot be an output: it is only a part of '{}'; append a copy", name, storage.label);
        slot = state_->free_slot(slot, Slot{"output"}[recipe.outputs.size()]);
        storage.slot = slot;
        storage.alignment = whole.alignment;
        recipe.outputs.add(slot, view.info.with_alignment(storage.alignment));
        return slot;
    });
}

void Sequence::alias(const std::string& name, const std::string& of, const TensorInfo& info, std::uint64_t offset) {
    on_behalf_of(state_->recipe.name, [&] {
        state_->check_new_name(name);
        check_descriptor(info, text("'{}'", name), false);
        const View& base = state_->tensor(of);
        if (offset > base.info.bytes() || info.bytes() > base.info.bytes() - offset)
            refuse("'{}' spans {} bytes from offset {}, but '{}' has {}", name, info.bytes(), offset, of,
                   base.info.bytes());
        if (info.alignment > base.info.alignment || offset % info.alignment != 0)
            refuse("'{}' promises an alignment of {}, but lies at offset {} in '{}', which promises {}", name,
                   info.alignment, offset, of, base.info.alignment);
        if (info.constant && !base.info.constant)
            refuse("'{}' is constant, but '{}' is not", name, of);
        state_->tensors.emplace(name, View{base.storage, base.offset + offset, info});
    });
}

void Sequence::append(const Operator& op, const Wiring& wiring) {
    const Recipe& part = Plan::of(op).recipe;
    on_behalf_of(state_->recipe.name + ": appending " + part.name, [&] { state_->check_wiring(part, wiring); });
    state_->splice(part, wiring);
}

TensorInfo Sequence::info(const std::string& name) const {
    return on_behalf_of(state_->recipe.name, [&] { return state_->tensor(name).info; });
}

Operator Sequence::build() const {
    return on_behalf_of(state_->recipe.name, [&] { return Plan::to_operator(state_->recipe); });
}

} // namespace cleat
