// The checks that every operator shares.
#include "helpers/declaration/definition.hpp"

#include "helpers/memory/layout.hpp"
#include "helpers/runtime/plan.hpp"

#include <algorithm>

namespace cleat {

using namespace detail;

namespace {

const SlotInfo* find_slot(const std::vector<SlotInfo>& declared, Slot slot) {
    const auto found = std::ranges::find(declared, slot, &SlotInfo::slot);
    return found == declared.end() ? nullptr : &*found;
}

void check_present(const std::vector<SlotInfo>& declared, const Operands& operands) {
    for (const SlotInfo& slot : declared)
        if (!slot.optional && operands.find(slot.slot) == nullptr)
            refuse("slot '{}' is required", slot.slot.name());
}

void check_operands(const Declaration& declaration, const Operands& operands) {
    std::vector<std::string_view> names;
    for (const std::vector<SlotInfo>* declared : {&declaration.inputs, &declaration.outputs})
        for (const SlotInfo& slot : *declared)
            names.push_back(slot.slot.name());
    for (const auto& [slot, info] : operands)
        check_descriptor(info, slot.name(), index_of_name(slot.name(), names, "slot") >= declaration.inputs.size());
    check_present(declaration.inputs, operands);
}

void check_outputs(const Declaration& declaration, const Operands& operands, const Operands& inferred) {
    check_present(declaration.outputs, operands);
    for (const auto& [slot, expected] : inferred)
        if (const TensorInfo* given = operands.find(slot))
            if (given->shape != expected.shape || given->type != expected.type)
                refuse("{} must be {}{}, got {}{}", slot.name(), to_string(expected.type), to_string(expected.shape),
                       to_string(given->type), to_string(given->shape));
}

} // namespace

Operands Declaration::infer(const Operands& operands, const std::any& options) const {
    return on_behalf_of(name, [&] {
        check_operands(*this, operands);
        Operands inferred = infer_outputs(operands, options);
        for (const auto& [slot, info] : inferred)
            check_descriptor(info, slot.name(), true);
        return inferred;
    });
}

Status Declaration::validate(const Operands& operands, const std::any& options) const {
    try {
        const Operands inferred = infer(operands, options);
        on_behalf_of(name, [&] { check_outputs(*this, operands, inferred); });
        return {};
    } catch (const Error& error) {
        return {error.code(), error.what()};
    }
}

Operator Declaration::configure(const Context& context, const Operands& operands, const std::any& options) const {
    if (const Status status = validate(operands, options); !status)
        throw Error{status.code(), status.message()};
    return on_behalf_of(name, [&] { return build(context, operands, options); });
}

Operator detail::build_operator(const Declaration& declaration, const Context& context, const Operands& operands,
                                const std::function<void(Builder&)>& build) {
    if (!context.variant().empty())
        index_of_name(context.variant(), declaration.variants, "variant");

    Recipe recipe{std::string{declaration.name}, context};
    bool has_work = false;
    for (const auto& [slot, info] : operands) {
        const SlotInfo* output = find_slot(declaration.outputs, slot);
        (output != nullptr ? recipe.outputs : recipe.inputs).add(slot, info);
        if (output == nullptr)
            continue;
        has_work |= info.elements() > 0;
        for (const Slot input : output->in_place_of)
            if (operands.find(input) != nullptr && same_addresses(operands.at(input), info))
                recipe.in_place.push_back({slot, input});
    }

    Builder builder{std::move(recipe)};
    if (has_work)
        build(builder);
    const bool cpu_shaped = builder.cpu_shaped();
    recipe = std::move(builder).finish();
    if (has_work && recipe.notes.empty()) // One kernel, in either shape.
        recipe.notes.push_back(
            text("{}: {}", cpu_shaped ? "cpu" : "gpu", context.variant().empty() ? "chosen" : "forced"));
    return Plan::to_operator(std::move(recipe));
}

std::vector<std::size_t> detail::match_options(const Declaration& declaration, const OptionTexts& texts) {
    std::vector<std::string_view> names;
    for (const OptionInfo& option : declaration.options)
        names.push_back(option.name);

    std::vector<std::size_t> matches;
    on_behalf_of(declaration.name, [&] {
        for (const auto& [name, value] : texts) {
            matches.push_back(index_of_name(name, names, "option"));
            if (std::ranges::count(matches, matches.back()) > 1)
                refuse("option '{}' is given twice", name);
        }
    });
    return matches;
}

} // namespace cleat
