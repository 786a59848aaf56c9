// What the library knows of an operator, beyond its public Declaration.
#pragma once

#include <cleat/declaration.hpp>

#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

class Implementation : public Declaration {
public:
    /// Those that differ from their defaults.
    [[nodiscard]] virtual OptionTexts changed_options(const std::any& options) const = 0;
    [[nodiscard]] virtual bool same_options(const std::any& left, const std::any& right) const = 0;
    // As in Definition.
    virtual void write(Builder& builder, const std::any& options) const = 0;
    [[nodiscard]] virtual std::optional<Expression> expression(const Arguments& operands,
                                                               const std::any& options) const = 0;

private:
    [[nodiscard]] Operator build(const Context& context, const Operands& operands, const std::any& options) const final;
};

/// The kind of a step that is nothing but its epilogue. It is in no catalog.
const Implementation& elementwise_chain();

/// Likewise the step that turns `src` into `dst`, as RotaryEmbedding does, and with its operands and options. It also
/// turns `a` and appends it to the cache `dst0`, and appends `b` to `dst1`.
const Implementation& rotation_with_appends();

/// Throws what `validate` returns.
void check_call(const Declaration& declaration, const Operands& operands, const std::any& options);

bool is_output(const Declaration& declaration, Slot slot);

/// The recipe for a valid call, without its storages and launches.
Recipe empty_recipe(const Declaration& declaration, const Context& context, const Operands& operands,
                    const std::any& options);

/// Adds the launches to such a recipe, once it has the storages that `operands` and `fusion` refer to.
Recipe write_recipe(Recipe empty, Arguments operands, Fusion fusion = {}, Counters counters = {});

} // namespace cleat::detail
