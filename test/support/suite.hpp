// What an operator's test file supplies. The checks in contract/ do the rest, for each of its kernel variants.
#pragma once

#include "random/random.hpp"
#include "reference/array.hpp"
#include "support/case.hpp"

#include <cleat/math.hpp>

#include <fmt/core.h>

namespace cleat::test {

/// What a reference is given.
struct Problem {
    Operands operands;
    std::any parsed_options;
    HostTensors inputs;
    Methods methods{};

    const HostTensor& operator[](Slot input) const { return inputs.at(input); }
    /// Null if an optional input is absent.
    [[nodiscard]] const HostTensor* find(Slot input) const {
        return inputs.contains(input) ? &inputs.at(input) : nullptr;
    }
    template <class Options>
    [[nodiscard]] const Options& options() const {
        return std::any_cast<const Options&>(parsed_options);
    }
    /// For a matrix product of which this input is a factor.
    [[nodiscard]] Products products(Slot factor, Math math) const;
};

/// Throws unless these outputs are right.
using OutputChecker = std::function<void(const HostTensors&)>;

struct Refusal {
    std::string text;
    /// The slot or option at fault, which the message must name.
    const char* culprit;
};

/// Cases are written as case.hpp describes. Each new program that they need costs a second or more on a CPU device.
struct Suite {
    const char* name;
    /// Plain loops, written apart from the kernels. It works out the outputs' shapes and types for itself.
    Expectations (*reference)(const Problem&) = nullptr;
    /// In its place, where rounding may change which elements there are, or their order. Known answers are then exact.
    OutputChecker (*checker)(const Problem&) = nullptr;
    /// Its floating-point operands may differ in type, and then `dst` has the one that the case gives it.
    bool mixes_floats = false;
    /// An input that it multiplies by weights of 0. Results that a NaN there spoils are summed again in another order.
    Slot summed_again{};
    /// Each of its outputs depends on every element of its input.
    bool is_global = false;
    /// It prepares tables that depend on the shapes alone.
    bool has_tables = false;
    /// A few tiny cases for the whole contract, and for Oclgrind. Between them they reach every variant, every slot and
    /// every use of a workspace. Tensor cores get these and the edges in other types too, as variants.hpp says.
    std::vector<std::string> contract;
    /// Awkward sizes and values, and known answers, for every variant that takes them. One at least is empty.
    std::vector<std::string> edges;
    /// Cases whose code all variants share, for the automatic choice alone unless `CLEAT_TEST_CASES` is above 1.
    std::vector<std::string> features{};
    /// The layouts are varied afterwards.
    std::string (*random_case)(Draw&);
    std::vector<Refusal> refusals;
};

/// Define one of these in the operator's test file.
struct RegisteredSuite {
    explicit RegisteredSuite(Suite suite);
};

/// Throws if the operator has none.
[[nodiscard]] const Suite& suite_of(const Declaration& declaration);

} // namespace cleat::test
