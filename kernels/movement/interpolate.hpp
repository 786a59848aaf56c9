// Reading between the elements.
#pragma once

#include <cleat/vision/grid_sample.hpp>
#include <cleat/vision/roi_align.hpp>

#include "helpers/declaration/option_text.hpp"
#include "kernels/movement/resample.hpp"

#include <array>

namespace cleat::detail {

inline constexpr auto resize_mode_names = std::to_array<std::string_view>({"nearest", "linear", "cubic"});

template <>
inline constexpr std::span<const std::string_view> choice_names<ResizeMode> = resize_mode_names;

inline constexpr auto grid_padding_names = std::to_array<std::string_view>({"zeros", "border", "reflection"});

template <>
inline constexpr std::span<const std::string_view> choice_names<GridPadding> = grid_padding_names;

/// An f32 tells the pixels of such an axis apart.
inline constexpr std::int64_t longest_filtered_axis = 1 << 23;

struct FilteredAxis : MappedAxis {
    float scale; ///< The filter is 1 / scale times as wide as usual.
};

/// Resizes one axis at a time, by weights that `prepare` works out.
void launch_filters(Builder& builder, View src, const View& dst, std::vector<FilteredAxis> axes,
                    const ResizeOptions& options);

// The operands are the builder's.
void launch_grid_sample(Builder& builder, const GridSampleOptions& options);
void launch_roi_align(Builder& builder, const RoiAlignOptions& options);

} // namespace cleat::detail
