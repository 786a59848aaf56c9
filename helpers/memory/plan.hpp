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
    bool is_released = false;               ///< It is among `unused_after_prepare`.
};

inline constexpr std::size_t no_segment = std::numeric_limits<std::size_t>::max();

struct Address {
    std::size_t region = 0;
    std::uint64_t offset = 0;
    /// For a Persistent storage.
    std::size_t segment = no_segment;
};

/// One storage in a Persistent slot. Where the library allocates that slot, each has a buffer of its own, so that
/// operators which differ in other ways can share it.
struct Segment {
    std::size_t storage;
    /// Equal for segments that are derived in the same way from the same slots.
    std::size_t key;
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
    std::vector<Address> addresses; ///< One for each storage.
    std::vector<Segment> segments;
    MemoryRequirements workspace;

    Pass prepare;
    Pass run_prepared;
    Pass run_unprepared;

    std::vector<Slot> unused_after_prepare;
    OperatorStats stats;
    /// Equal for plans that were configured alike, which may use each other's `Prepared`.
    std::size_t fingerprint = 0;

    /// `prepare` without the work for the segments that are `had`. Nothing if that cannot be left out.
    [[nodiscard]] std::optional<Pass> prepare_without(const std::vector<bool>& had) const;
};

std::string describe(const Plan& plan);

} // namespace cleat::detail
