// Choosing among the kernels that can do one job.
#pragma once

#include "helpers/recipe/builder.hpp"

#include <algorithm>

namespace cleat::detail {

/// Why a variant would rather not, or cannot.
struct Rejection {
    std::string_view reason;
    /// A slow variant still runs when forced, or when nothing better can.
    enum class Kind { slow, only_if_forced, impossible } kind;
};

using MaybeRejection = std::optional<Rejection>;

inline Rejection would_be_slow(std::string_view reason) { return {reason, Rejection::Kind::slow}; }
inline Rejection only_if_forced(std::string_view reason) { return {reason, Rejection::Kind::only_if_forced}; }
inline Rejection cannot(std::string_view reason) { return {reason, Rejection::Kind::impossible}; }

/// The error for a forced variant.
[[noreturn]] void decline(const Variant& variant, std::string_view reason);

struct Estimate {
    MaybeRejection rejection;
    /// By the device's profile. A family of one needs none.
    double microseconds = 0;
};

/// One way to do a job; or several for one target, such as the tiles of one kernel, which compete by their estimates.
/// Members that are the same variant are forms of it that need different programs.
template <class Job>
struct Family {
    using Build = std::function<void(Builder&, const Job&, std::size_t member)>;
    using Evaluate = std::function<std::vector<Estimate>(const Device&, const Job&)>;

    Family(std::vector<const Variant*> variants, Build build_one, Evaluate evaluate_all)
        : members{std::move(variants)}, build{std::move(build_one)}, evaluate{std::move(evaluate_all)} {}
    /// Without `check`, it takes every job.
    Family(std::string_view name, void (*build_it)(Builder&, const Job&),
           MaybeRejection (*check)(const Device&, const Job&) = nullptr)
        : members{&find_variant(name)}, build{[=](Builder& builder, const Job& job, std::size_t) {
              build_it(builder, job);
          }},
          evaluate{[=](const Device& device, const Job& job) {
              return std::vector{Estimate{check != nullptr ? check(device, job) : std::nullopt}};
          }} {}

    std::vector<const Variant*> members;
    Build build;
    Evaluate evaluate;
};

template <class Job>
using Variants = std::vector<Family<Job>>;

/// The members of a family that is one variant in `count` forms.
inline std::vector<const Variant*> forms_of(std::string_view name, std::size_t count) {
    return std::vector(count, &find_variant(name));
}

template <class Job>
std::vector<std::string_view> names_of(const Variants<Job>& variants) {
    std::vector<std::string_view> names;
    for (const Family<Job>& family : variants)
        for (const Variant* member : family.members)
            if (names.empty() || names.back() != member->name)
                names.push_back(member->name);
    return names;
}

/// Lets the variants for another job do this one, as `restate` puts it.
template <class Job, class Other>
void append_variants(Variants<Job>& variants, const Variants<Other>& others, Other (*restate)(const Job&)) {
    for (const Family<Other>& other : others)
        variants.emplace_back(
            other.members,
            [=](Builder& builder, const Job& job, std::size_t member) { other.build(builder, restate(job), member); },
            [=](const Device& device, const Job& job) { return other.evaluate(device, restate(job)); });
}

/// Variants and one job, with the job's type erased.
struct BoundVariants {
    std::vector<std::span<const Variant* const>> families;
    std::function<std::vector<Estimate>(std::size_t family)> evaluate;
    std::function<void(std::size_t family, std::size_t member)> build;
};

/// Builds the forced variant, or else the fastest member of the first family for this target that has no rejection
/// and that the driver takes. Failing that, it tries those that are only slow, and then those for the other target.
/// It records each Choice, and evaluates a family only when its turn comes.
void build_best(Builder& builder, const BoundVariants& variants);

/// `variants` is static.
template <class Job>
void build_best(Builder& builder, const Variants<Job>& variants, const Job& job) {
    BoundVariants bound{
        .families = std::vector<std::span<const Variant* const>>(variants.size()),
        .evaluate = [&](std::size_t family) { return variants[family].evaluate(builder.device(), job); },
        .build = [&](std::size_t family, std::size_t member) { variants[family].build(builder, job, member); },
    };
    std::ranges::transform(variants, bound.families.begin(), &Family<Job>::members);
    build_best(builder, bound);
}

} // namespace cleat::detail
