// Choosing among the kernels that can do one job.
#pragma once

#include "helpers/runtime/builder.hpp"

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

/// One way to do a job; or several, such as the tiles of one kernel, whose judge compares them and so judges all at
/// once. A name that starts with `cpu` marks a kernel shaped for CPUs; the rest are for GPUs.
template <class Job>
struct Family {
    using Build = std::function<void(Builder&, const Job&, std::size_t member)>;
    using Judge = std::function<std::vector<Verdict>(const Device&, const Job&)>;

    Family(std::vector<std::string_view> members, Build build_one, Judge judge_all)
        : names{std::move(members)}, build{std::move(build_one)}, judge{std::move(judge_all)} {}
    Family(std::string_view name, std::function<void(Builder&, const Job&)> build_it,
           std::function<Verdict(const Device&, const Job&)> judge_it)
        : names{name}, build{[=](Builder& builder, const Job& job, std::size_t) { build_it(builder, job); }},
          judge{[=](const Device& device, const Job& job) { return std::vector{judge_it(device, job)}; }} {}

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
        names.insert(names.end(), family.names.begin(), family.names.end());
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

struct Candidate {
    std::string_view name;
    std::size_t family, member;
};

/// Builds the forced candidate, or else the first without an objection that the driver takes; failing that, one that
/// is only slow. Notes each step for `describe`. A family is judged when its turn comes, if it does.
void build_best(Builder& builder, std::span<const Candidate> candidates,
                const std::function<std::vector<Verdict>(std::size_t family)>& judge,
                const std::function<void(const Candidate&)>& build);

template <class Job>
void build_best(Builder& builder, const Variants<Job>& variants, const Job& job) {
    std::vector<Candidate> candidates;
    for (std::size_t family = 0; family < variants.size(); ++family)
        for (std::size_t member = 0; member < variants[family].names.size(); ++member)
            candidates.push_back({variants[family].names[member], family, member});
    build_best(
        builder, candidates, [&](std::size_t family) { return variants[family].judge(builder.device(), job); },
        [&](const Candidate& chosen) { variants[chosen.family].build(builder, job, chosen.member); });
}

} // namespace cleat::detail
