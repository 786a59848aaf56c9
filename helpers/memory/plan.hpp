#pragma once

#include <cleat/operator.hpp>

#include "helpers/recipe/recipe.hpp"

namespace cleat::detail {

/// What one slot of the pack must hold: an operand, or a block of workspace that many storages share.
struct Region {
    Slot slot;
    std::string label; ///< As messages name it.
    std::size_t size = 0;
    std::size_t alignment = 0;
    std::optional<MemoryLifetime> lifetime; ///< Nothing for an operand.
};

struct Address {
    std::size_t region = 0;
    std::uint64_t offset = 0;
};

/// The launches of one kind of call, and the regions that it needs.
struct Pass {
    struct Use {
        std::size_t region;
        bool reads = false;
        bool writes = false;
    };
    std::vector<Use> uses;
    std::vector<std::size_t> launches;
};

/// A recipe with its memory planned: everything that the executor needs, and all that an Operator is.
struct Plan {
    explicit Plan(Recipe source);

    static Operator to_operator(Recipe recipe) { return Operator{std::make_shared<const Plan>(std::move(recipe))}; }
    static const Plan& of(const Operator& op) { return *op.plan_; }

    Recipe recipe;
    std::vector<Region> regions;
    std::size_t first_persistent = 0; ///< The Persistent regions come last.
    std::vector<Address> addresses;   ///< One for each storage.
    MemoryRequirements workspace;

    Pass prepare;
    Pass run_prepared;
    Pass run_unprepared;

    std::vector<Slot> unused_after_prepare;
    OperatorStats stats;
    /// Equal for plans that were configured alike, which may use each other's `Prepared`.
    std::size_t fingerprint = 0;
    /// Equal for plans whose `prepare` fills the same Persistent slots in the same way.
    std::size_t prepare_fingerprint = 0;
};

std::string describe(const Plan& plan);

} // namespace cleat::detail
