#include "helpers/graph/local_step.hpp"

#include "helpers/memory/plan.hpp"
#include "helpers/text.hpp"

#include <utility>

namespace cleat::detail {

Targets LocalStep::localize(const Recipe& whole, bool cooperate) {
    Targets targets;
    if (step.configured) {
        for (const Storage& storage : Plan::of(*step.configured).recipe.storages) {
            const Slot slot = storage.slot.value_or(Slot{});
            const View& view = step.inputs[slot] ? step.inputs[slot] : step.outputs[slot];
            targets.push_back({view.storage, view.offset});
        }
        return targets;
    }
    constexpr std::size_t usual_storages = 8;
    storages.reserve(usual_storages);
    targets.reserve(usual_storages);
    const auto move_out = [&](View& view, bool /*writes*/) {
        const auto& [label, slot, size, alignment, constant, is_temporary, is_state] = whole.storages[view.storage];
        storages.push_back({{}, Slot{}, size, alignment, constant, is_temporary && cooperate, is_state});
        targets.push_back({std::exchange(view.storage, targets.size())});
    };
    Step::for_each_view(step, move_out);
    if (counters.shared)
        move_out(counters.shared, true);
    if (View& own = counters.own) {
        move_out(own, true);
        targets.back().offset = std::exchange(own.offset, 0);
        own.info.alignment = size_of(own.info.type);
    }
    return targets;
}

bool LocalStep::operator==(const LocalStep& other) const {
    const auto is_same_call = [](const auto& left, const auto& right) {
        const auto* const kind = dynamic_cast<const Implementation*>(left.kind);
        return left.kind == right.kind && (kind == nullptr || kind->same_options(left.options, right.options));
    };
    const auto parts = [](const Step& of) {
        const auto& [prologue, keeps_src, epilogue, producer, gate, gate_operand] = of.fusion;
        return std::tie(of.is_derived, of.inputs, of.outputs, prologue, keeps_src, epilogue, producer.operands,
                        producer.epilogue, gate, gate_operand);
    };
    return !step.configured && storages == other.storages && is_same_call(step, other.step) &&
           is_same_call(step.fusion.producer, other.step.fusion.producer) && parts(step) == parts(other.step) &&
           counters == other.counters;
}

Recipe write_step(const Context& context, LocalStep local, std::string draft_of) {
    Step& step = local.step;
    if (step.configured)
        return Plan::of(*step.configured).recipe;
    const Operands operands = step.operands();
    check_call(*step.kind, operands, step.options);
    Recipe part =
        empty_recipe(*step.kind, step.is_derived ? context.with_variant("") : context, operands, step.options);
    part.storages = std::move(local.storages);
    part.draft_of = std::move(draft_of);
    step.inputs.insert(step.inputs.end(), step.outputs.begin(), step.outputs.end());
    return with_error_prefix(step.kind->name, [&] {
        return write_recipe(std::move(part), std::move(step.inputs), std::move(step.fusion), std::move(local.counters));
    });
}

} // namespace cleat::detail
