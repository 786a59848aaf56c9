// Gathers and scatters: by an index for each element, or by lists of coordinates.
#pragma once

#include <cleat/index/scatter.hpp>

#include "helpers/declaration/option_text.hpp"
#include "helpers/recipe/builder.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto scatter_reduction_names = std::to_array<std::string_view>({"none", "add", "mul", "max", "min"});

template <>
inline constexpr std::span<const std::string_view> choice_names<ScatterReduction> = scatter_reduction_names;

/// Where in a table each element of a tensor belongs.
struct Lookup {
    /// These two have that tensor's shape: its first coordinates, and the strides along the table's other axes.
    View indices;
    TensorInfo unindexed;
    /// Of the table's indexed axes.
    Dims sizes, strides;
    std::int64_t coordinate_stride = 0;

    /// As ONNX's GatherElements has it.
    static Lookup along(const TensorInfo& table, const View& indices, std::int64_t axis);
    /// As its GatherND has it.
    static Lookup by_lists(const TensorInfo& table, const View& indices, std::int64_t batch_axes);
};

void launch_lookup(Builder& builder, const View& table, const Lookup& lookup, const View& dst);

/// `launch_status` for lists of coordinates, into axes that are not empty.
void launch_list_status(Builder& builder, const TensorInfo& table, const View& indices, std::int64_t batch_axes);

/// Applies `updates` to `dst`, which is the table. Only those that differ along `axis` alone may meet.
void launch_scatter(Builder& builder, const View& updates, const Lookup& lookup, std::int64_t axis,
                    ScatterReduction reduction, const View& dst);

} // namespace cleat::detail
