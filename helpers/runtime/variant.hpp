// Choosing among the kernels that can do one job.
#pragma once

#include "helpers/runtime/builder.hpp"

#include <algorithm>

namespace cleat::detail {

/// Why a variant would rather not, or cannot.
struct Objection {
    std::string_view reason;
    /// A slow variant still runs when forced, or when nothing better can.
    enum class Kind { slow, only_if_forced, impossible } kind;
};

using Verdict = std::optional<Objection>;

inline Verdict would_be_slow(std::string_view reason) { return Objection{reason, Objection::Kind::slow}; }
inline Verdict only_if_forced(std::string_view reason) { return Objection{reason, Objection::Kind::only_if_forced}; }
inline Verdict cannot(std::string_view reason) { return Objection{reason, Objection::Kind::impossible}; }

struct Rating {
    Verdict verdict;
    /// In any unit: it is compared only within a family.
    double cost = 0;
};

/// One way to do a job; or several, such as the tiles of one kernel, which compete by their cost. Members with the
/// same name are forms of one variant that need different programs. Names that start with `cpu` mark a family shaped
/// for CPUs; the rest are for GPUs.
template <class Job>
struct Family {
    using Build = std::function<void(Builder&, const Job&, std::size_t member)>;
    using Judge = std::function<std::vector<Rating>(const Device&, const Job&)>;

    Family(std::vector<std::string_view> members, Build build_one, Judge judge_all)
        : names{std::move(members)}, build{std::move(build_one)}, judge{std::move(judge_all)} {}
    Family(std::string_view name, std::function<void(Builder&, const Job&)> build_it,
           std::function<Verdict(const Device&, const Job&)> judge_it)
        : names{name}, build{[=](Builder& builder, const Job& job, std::size_t) { build_it(builder, job); }},
          judge{[=](const Device& device, const Job& job) { return std::vector{Rating{judge_it(device, job)}}; }} {}

    std::vector<std::string_view> names;
    Build build;
    Judge judge;
};

/// The judge of a variant that takes every job.
inline constexpr auto any_job = [](const Device& /*device*/, const auto& /*job*/) { return Verdict{}; };

template <class Job>
using Variants = std::vector<Family<Job>>;

template <class Job>
std::vector<std::string_view> names_of(const Variants<Job>& variants) {
    std::vector<std::string_view> names;
    for (const Family<Job>& family : variants)
        std::unique_copy(family.names.begin(), family.names.end(), std::back_inserter(names));
    return names;
}

/// Lets the variants for another job do this one, as `restate` puts it.
template <class Job, class Other>
void append_variants(Variants<Job>& variants, const Variants<Other>& others, Other (*restate)(const Job&)) {
    for (const Family<Other>& other : others)
        variants.emplace_back(
            other.names,
            [=](Builder& builder, const Job& job, std::size_t member) { other.build(builder, restate(job), member); },
            [=](const Device& device, const Job& job) { return other.judge(device, restate(job)); });
}

/// Variants and one job, with the job's type erased.
struct Contest {
    std::vector<std::span<const std::string_view>> families;
    std::function<std::vector<Rating>(std::size_t family)> judge;
    std::function<void(std::size_t family, std::size_t member)> build;
};

/// Builds the forced variant, or else the cheapest member of the first family that has no objection and that the
/// driver takes; failing that, one that is only slow. Notes each step for `describe`. A family is judged when its turn
/// comes, if it does.
void build_best(Builder& builder, const Contest& contest);

/// `variants` is static.
template <class Job>
void build_best(Builder& builder, const Variants<Job>& variants, const Job& job) {
    Contest contest{
        .families = std::vector<std::span<const std::string_view>>(variants.size()),
        .judge = [&](std::size_t family) { return variants[family].judge(builder.device(), job); },
        .build = [&](std::size_t family, std::size_t member) { variants[family].build(builder, job, member); },
    };
    std::ranges::transform(variants, contest.families.begin(), &Family<Job>::names);
    build_best(builder, contest);
}

} // namespace cleat::detail
