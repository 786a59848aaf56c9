// The checks that every operator shares.
#include "helpers/declaration/definition.hpp"

#include "helpers/compile/context_state.hpp"
#include "helpers/declaration/implementation.hpp"
#include "helpers/device/fork.hpp"
#include "helpers/memory/plan.hpp"
#include "helpers/select/signature.hpp"
#include "helpers/select/tuning.hpp"
#include "helpers/select/variant.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>

namespace cleat {

using namespace detail;

namespace {

/// `src12` is one of the numbered slots `src`.
bool is_declared_by(const SlotInfo& declared, Slot slot) {
    if (!declared.numbered)
        return slot == declared.slot;
    const std::string_view name = slot.name();
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    return stem < name.size() && name.substr(0, stem) == declared.slot.name();
}

const SlotInfo* find_slot(const std::vector<SlotInfo>& declared, Slot slot) {
    const auto found = std::ranges::find_if(declared, [&](const SlotInfo& one) { return is_declared_by(one, slot); });
    return found == declared.end() ? nullptr : &*found;
}

void check_present(const std::vector<SlotInfo>& declared, const Operands& operands) {
    for (const SlotInfo& one : declared) {
        const auto given =
            std::ranges::count_if(operands, [&](const Operand& o) { return is_declared_by(one, o.slot); });
        for (std::ptrdiff_t i = 0; i < std::max<std::ptrdiff_t>(given, one.optional ? 0 : 1); ++i)
            if (const Slot slot = one.numbered ? one.slot[i] : one.slot; operands.find(slot) == nullptr)
                refuse("slot '{}' is required", slot.name());
    }
}

void refuse_slot(const Declaration& declaration, Slot unknown) {
    std::vector<std::string> names;
    for (const std::vector<SlotInfo>* declared : {&declaration.inputs, &declaration.outputs})
        for (const SlotInfo& one : *declared)
            names.push_back(to_string(one.numbered ? one.slot[0] : one.slot));
    index_of_name(unknown.name(), std::vector<std::string_view>{names.begin(), names.end()}, "slot");
}

void check_operands(const Declaration& declaration, const Operands& operands) {
    for (const auto& [slot, info] : operands) {
        const SlotInfo* output = find_slot(declaration.outputs, slot);
        const SlotInfo* declared = output != nullptr ? output : find_slot(declaration.inputs, slot);
        if (declared == nullptr)
            return refuse_slot(declaration, slot);
        check_descriptor(info, slot.name(), output != nullptr);
        if (info.quantization.is_per_axis() && !declared->per_axis)
            refuse("{} must have one scale and zero point, got {}", slot.name(), to_string(info));
    }
    check_present(declaration.inputs, operands);
    for (const SlotInfo& output : declaration.outputs)
        if (output.is_state)
            check_present({output}, operands);
}

void check_outputs(const Declaration& declaration, const Operands& operands, const Operands& inferred) {
    const auto meaning = [](const TensorInfo& info) {
        return TensorInfo{info.shape, info.type}.quantized(info.quantization);
    };
    for (const auto& [slot, expected] : inferred) {
        const TensorInfo* given = operands.find(slot);
        if (given == nullptr && !find_slot(declaration.outputs, slot)->optional)
            refuse("slot '{}' is required", slot.name());
        if (given != nullptr && *given != expected && meaning(*given) != meaning(expected))
            refuse("{} must be {}, got {}", slot.name(), to_string(meaning(expected)), to_string(meaning(*given)));
    }
    const auto is_given = [&](const Operand& output) { return operands.find(output.slot) != nullptr; };
    if (std::ranges::none_of(inferred, is_given))
        refuse("at least one output is required, such as '{}'", inferred.begin()->slot.name());
}

/// So that the order in which a caller lists its operands makes no difference to the plan.
Operands in_declared_order(const std::vector<SlotInfo>& declared, const Operands& operands) {
    Operands ordered;
    for (const SlotInfo& one : declared)
        for (std::size_t i = 0; i == 0 || one.numbered; ++i) {
            const Slot slot = one.numbered ? one.slot[i] : one.slot;
            const TensorInfo* const info = operands.find(slot);
            if (info == nullptr)
                break;
            ordered.add(slot, *info);
        }
    return ordered;
}

Recipe write_launches(Recipe recipe, const Context& context, Arguments operands, Fusion fusion, Counters counters) {
    const auto& kind = dynamic_cast<const Implementation&>(*recipe.kind);
    const std::any options = recipe.options;
    const bool has_work = std::ranges::any_of(recipe.outputs, [](const Operand& o) { return o.info.elements() > 0; });
    recipe.context = context;
    Builder builder{std::move(recipe), std::move(operands), std::move(fusion), std::move(counters)};
    const Variant* const forced = builder.forced_variant();
    if (forced != nullptr && forced->needs == Capability::long_loops && !builder.device().has_long_loops)
        decline(*forced, "this driver cuts long loops short");
    if (has_work)
        builder.fit_groups([&] { kind.write(builder, options); });
    const Variant& plain = find_variant(builder.target() == Target::cpu ? "cpu" : "gpu");
    recipe = std::move(builder).finish();
    if (has_work && recipe.choices.empty()) // One kernel, for either target.
        recipe.choices.push_back({&plain, forced != nullptr ? Choice::Outcome::forced : Choice::Outcome::chosen});
    return recipe;
}

/// A call is tuned alike with and without one.
Operands without_status(const Declaration& declaration, const Operands& operands) {
    Operands rest;
    for (const auto& [slot, info] : operands)
        if (const SlotInfo* output = find_slot(declaration.outputs, slot); output == nullptr || output->fault.empty())
            rest.add(slot, info);
    return rest;
}

using WriteRecipe = std::function<Recipe(const Context&)>;

Recipe write_as_tuned(const Context& context, std::string_view variant, const WriteRecipe& write) {
    Recipe recipe = write(context.with_variant(std::string{variant}));
    for (Choice& choice : recipe.choices)
        if (choice.outcome == Choice::Outcome::forced)
            choice.outcome = Choice::Outcome::tuned;
    return recipe;
}

/// `build_best` passes over what is excluded, but an operator with one kernel for each target never asks it.
Recipe write_by_rule(const Declaration& declaration, const Context& narrowed, const WriteRecipe& write) {
    const bool on_cpu = ContextState::of(narrowed).device.target() == Target::cpu;
    const std::string_view own = on_cpu ? "cpu" : "gpu", other = on_cpu ? "gpu" : "cpu";
    if (declaration.variants.size() > 2 || !TunedChoice::excludes(narrowed, own))
        return write(narrowed);
    if (TunedChoice::excludes(narrowed, other))
        fail(ErrorCode::unsupported, "the tuning excludes every variant");
    Recipe recipe = write_as_tuned(narrowed, other, write);
    recipe.choices.insert(recipe.choices.begin(),
                          {&find_variant(own), Choice::Outcome::declined, std::string{TunedChoice::exclusion_reason}});
    return recipe;
}

/// With the tuning's variant if that can be had, and otherwise by the built-in rule and saying why.
Recipe write_tuned(const Declaration& declaration, const Context& context, const std::string& signature,
                   const WriteRecipe& write) {
    const Context narrowed = TunedChoice::narrowed(context, declaration.name);
    const auto by_rule = [&](std::string_view reason) {
        Recipe recipe = write_by_rule(declaration, narrowed, write);
        recipe.choices.insert(recipe.choices.begin(), {nullptr, Choice::Outcome::not_tuned, std::string{reason}});
        return recipe;
    };
    const auto [variant, absence] = TunedChoice::find(context, signature);
    if (variant.empty())
        return by_rule(absence);
    if (std::ranges::count(declaration.variants, variant) == 0)
        return by_rule(text("this release has no variant '{}'", variant));
    if (TunedChoice::excludes(narrowed, variant))
        return by_rule(text("its variant '{}' is excluded", variant));

    try {
        return write_as_tuned(narrowed, variant, write);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::unsupported && error.code() != ErrorCode::build_failed)
            throw;
        return by_rule(error.what());
    }
}

} // namespace

void detail::check_call(const Declaration& declaration, const Operands& operands, const std::any& options) {
    const Operands inferred = declaration.infer(operands, options);
    with_error_prefix(declaration.name, [&] { check_outputs(declaration, operands, inferred); });
}

Operands Declaration::infer(const Operands& operands, const std::any& options) const {
    return with_error_prefix(name, [&] {
        check_operands(*this, operands);
        Operands inferred = infer_outputs(operands, options);
        for (const auto& [slot, info] : inferred)
            if (!find_slot(outputs, slot)->optional || operands.find(slot) != nullptr)
                check_descriptor(info, slot.name(), true);
        return inferred;
    });
}

Status Declaration::validate(const Operands& operands, const std::any& options) const {
    try {
        check_call(*this, operands, options);
        return {};
    } catch (const Error& error) {
        return {error.code(), error.what()};
    }
}

Operator Declaration::configure(const Context& context, const Operands& operands, const std::any& options) const {
    check_call(*this, operands, options);
    check_not_forked();
    return with_error_prefix(name, [&] { return build(context, operands, options); });
}

Operator Implementation::build(const Context& context, const Operands& operands, const std::any& values) const {
    Recipe recipe = empty_recipe(*this, context, operands, values);
    Arguments views;
    for (const Operands* listed : {&recipe.inputs, &recipe.outputs})
        for (const auto& [slot, info] : *listed)
            views.emplace_back(slot, add_storage(recipe, to_string(slot), info, slot));
    return Plan::to_operator(write_recipe(std::move(recipe), std::move(views)));
}

bool detail::is_output(const Declaration& declaration, Slot slot) {
    return find_slot(declaration.outputs, slot) != nullptr;
}

Recipe detail::empty_recipe(const Declaration& declaration, const Context& context, const Operands& operands,
                            const std::any& options) {
    Recipe recipe{.name = std::string{declaration.name},
                  .context = context,
                  .inputs = in_declared_order(declaration.inputs, operands),
                  .outputs = in_declared_order(declaration.outputs, operands),
                  .kind = &declaration,
                  .options = options};
    for (const auto& [slot, info] : recipe.outputs) {
        const SlotInfo* output = find_slot(declaration.outputs, slot);
        if (output->is_state)
            recipe.states.push_back(slot);
        for (const Slot input : output->in_place_of)
            if (operands.find(input) != nullptr && same_addresses(operands.at(input), info))
                recipe.in_place.push_back({slot, input});
    }
    return recipe;
}

Recipe detail::write_recipe(Recipe empty, Arguments operands, Fusion fusion, Counters counters) {
    const Context context = empty.context;
    const auto& kind = dynamic_cast<const Implementation&>(*empty.kind);
    const bool is_forced = !context.variant().empty();
    if (is_forced)
        index_of_name(context.variant(), kind.variants, "variant");
    else if (context.tuning() == nullptr)
        return write_launches(std::move(empty), context, std::move(operands), std::move(fusion), std::move(counters));

    const auto write = [&](const Context& under) { return write_launches(empty, under, operands, fusion, counters); };
    std::string signature = signature_of(kind.name, without_status(kind, Operands{empty.inputs}.add(empty.outputs)),
                                         kind.changed_options(empty.options));
    Recipe recipe = is_forced ? write(context) : write_tuned(kind, context, signature, write);
    recipe.context = context;
    recipe.signature = std::move(signature);
    return recipe;
}

std::vector<std::size_t> detail::match_options(const Declaration& declaration, const OptionTexts& texts) {
    std::vector<std::string_view> names;
    for (const OptionInfo& option : declaration.options)
        names.push_back(option.name);

    std::vector<std::size_t> matches;
    with_error_prefix(declaration.name, [&] {
        for (const auto& [name, value] : texts) {
            matches.push_back(index_of_name(name, names, "option"));
            if (std::ranges::count(matches, matches.back()) > 1)
                refuse("option '{}' is given twice", name);
        }
    });
    return matches;
}

} // namespace cleat
