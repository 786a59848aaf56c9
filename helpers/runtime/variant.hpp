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

/// One way to do a job. A name that starts with `cpu` marks a kernel shaped for CPUs; the rest are for GPUs.
template <class Job>
struct Variant {
    std::string_view name;
    std::function<void(Builder&, const Job&)> build;
    std::function<Verdict(const Device&, const Job&)> judge;
};

/// The judge of a variant that takes every job.
inline constexpr auto any_job = [](const Device& /*device*/, const auto& /*job*/) { return Verdict{}; };

template <class Job>
using Variants = std::vector<Variant<Job>>;

template <class Job>
std::vector<std::string_view> names_of(const Variants<Job>& variants) {
    std::vector<std::string_view> names;
    for (const Variant<Job>& variant : variants)
        names.push_back(variant.name);
    return names;
}

/// Lets the variants for another job do this one, as `restate` puts it.
template <class Job, class Other>
void append_variants(Variants<Job>& variants, const Variants<Other>& others, Other (*restate)(const Job&)) {
    for (const Variant<Other>& other : others)
        variants.push_back({other.name, [=](Builder& builder, const Job& job) { other.build(builder, restate(job)); },
                            [=](const Device& device, const Job& job) { return other.judge(device, restate(job)); }});
}

struct Candidate {
    std::string_view name;
    Verdict verdict;
    std::function<void()> build;
};

/// Builds the forced candidate, or else the first without an objection that the driver takes; failing that, one that
/// is only slow. Notes each step for `describe`.
void build_best(Builder& builder, std::vector<Candidate> candidates);

template <class Job>
void build_best(Builder& builder, const Variants<Job>& variants, const Job& job) {
    std::vector<Candidate> candidates;
    for (const Variant<Job>& variant : variants)
        candidates.push_back(
            {variant.name, variant.judge(builder.device(), job), [&] { variant.build(builder, job); }});
    build_best(builder, std::move(candidates));
}

} // namespace cleat::detail
