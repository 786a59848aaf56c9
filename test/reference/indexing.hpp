// Where the indices of the gathers and scatters point.
#pragma once

#include "reference/axes.hpp"
#include "reference/status.hpp"

#include <cleat/index/scatter.hpp>

#include <optional>

namespace cleat::test {

/// For an index into what is picked: the index into the table, unless that is out of range.
using Pointer = std::function<std::optional<Dims>(const Dims&)>;

struct Indexing {
    Dims shape; ///< Of what is picked.
    Pointer pointer;
    Expected status;
};

[[nodiscard]] Indexing by_elements(const Dims& table, const HostTensor& indices, std::int64_t axis);
[[nodiscard]] Indexing by_lists(const Dims& table, const HostTensor& indices, std::int64_t batch_axes);

[[nodiscard]] Expectations gathered(const HostTensor& src, const Indexing& indexing, double zero);
[[nodiscard]] Expectations scattered(const HostTensor& src, const HostTensor& updates, const Indexing& indexing,
                                     ScatterReduction reduction);

} // namespace cleat::test
