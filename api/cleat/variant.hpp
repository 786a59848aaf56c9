// The kernel variants, and what `configure` made of them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace [[gnu::visibility("default")]] cleat {

/// What some kernels need and only some devices have. See `Context::has`.
enum class Capability {
    long_loops,       ///< A work-item may loop any number of times.
    forward_progress, ///< A work-group that has started goes on while others spin.
    mma,              ///< NVIDIA's tensor-core instructions for a warp.
    wgmma,            ///< Those for a warpgroup.
    sub_groups,       ///< Neighbouring work-items can exchange values without local memory.
    dot_products,     ///< An instruction for four products of bytes, which a kernel can ask for by name.
    fp16,             ///< Arithmetic on 16-bit floats, on a GPU that is faster for it.
};

enum class Target { gpu, cpu };

/// One way to do an operator's work. A name means the same in every operator that has it.
struct Variant {
    std::string_view name;
    /// Variants of one family differ only in their tiles or their target, and so may share a mistake.
    std::string_view family;
    /// The kind of device that it is written for. It runs on the other kind too, slowly.
    Target target = Target::gpu;
    /// Without tensor cores a variant runs only if forced, on an emulation. Without anything else, it declines.
    std::optional<Capability> needs{};
    /// The results that a work-group owns, if the variant is one tile of a matrix product.
    std::int64_t tile_m = 0, tile_n = 0;

    [[nodiscard]] bool uses_tensor_cores() const { return needs == Capability::mma || needs == Capability::wgmma; }
};

[[nodiscard]] std::span<const Variant> all_variants();
/// Throws for an unknown name, suggesting the nearest.
[[nodiscard]] const Variant& find_variant(std::string_view name);

/// One decision that `configure` made.
struct Choice {
    enum class Outcome {
        chosen,       ///< By the built-in rule.
        forced,       ///< By `Context::with_variant`.
        tuned,        ///< By the context's tuning.
        declined,     ///< It cannot do the work, or would be slow.
        refused,      ///< The driver did not build it.
        not_compiled, ///< Passed over under `Context::without_compiling`.
        not_tuned,    ///< The context's tuning was not used. There is no variant.
    };

    const Variant* variant;
    Outcome outcome;
    /// For people: why it was not taken.
    std::string reason{};
    /// In a Sequence, the step that it belongs to.
    std::string step{};

    [[nodiscard]] bool is_taken() const { return outcome <= Outcome::tuned; }
    bool operator==(const Choice&) const = default;
};

} // namespace cleat
