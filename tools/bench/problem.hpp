// What a row computes: its data, how cleat does it, and the right answer.
#pragma once

#include "check.hpp"
#include "runner.hpp"
#include "workloads.hpp"

#include <cleat/declaration.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::bench {

struct Problem {
    /// By the name of their slot. Peers get the same values.
    std::map<std::string, HostTensor> inputs;
    TensorInfo output;
    /// An empty variant leaves the choice to cleat.
    std::function<Runner(const Device&, const std::string& variant)> build;
    std::vector<std::string_view> variants{};
    std::vector<Sample> samples{};
    /// Zero for a problem that is bound by memory.
    double flops = 0;

    /// Each input read once and the output written once.
    [[nodiscard]] std::size_t bytes() const;
};

/// The largest magnitudes of random inputs.
struct Limits {
    double variable = 1;
    double constant = variable;
};

/// An operator on random inputs, with the `dst` that it infers. The caller adds the samples.
[[nodiscard]] Problem single(const Declaration& declaration, Operands operands, const std::any& options,
                             Limits limits = {});

/// Whether the library has what the row needs.
[[nodiscard]] bool is_available(const Workload& workload);
[[nodiscard]] Problem make_problem(const Workload& workload);

} // namespace cleat::bench
