// The options and checks that the HOG operators share.
#pragma once

#include <cleat/declaration.hpp>

#include "kernels/vision/hog_search.hpp"
#include "operators/picture.hpp"

namespace cleat::detail {

inline constexpr auto voting_names = std::to_array<std::string_view>({"dalal_triggs", "cell"});
inline constexpr auto hog_norm_names = std::to_array<std::string_view>({"l2hys", "l2", "l1"});

template <>
inline constexpr std::span<const std::string_view> choice_names<HogVoting> = voting_names;
template <>
inline constexpr std::span<const std::string_view> choice_names<HogNorm> = hog_norm_names;

namespace hog_help {

inline constexpr std::string_view
    voting =
        "dalal_triggs is OpenCV's: a block is [cell x, cell y, bin] and a model [block x, block y, n]. cell is Arm "
        "Compute Library's, with y before x in both",
    cell = "height, width in pixels, or one value for both", block = "a multiple of cell, up to 128",
    block_stride = "under cell voting, a multiple of cell", bins = "up to 48",
    norm = "l2 is v / (|v| + 0.1 n); l2hys cuts that off at clip and divides by its length + 0.001; l1 is v / "
           "(sqrt(sum(v)) "
           "+ 0.1 n)",
    clip = "for l2hys", gamma = "under dalal_triggs voting, takes the square root of each pixel",
    signed_phase = "the bins cover the whole circle, not half of it",
    window = "a block and a whole number of block strides", window_stride = "a multiple of block_stride",
    threshold = "a hit scores above it, or under dalal_triggs voting at least as much",
    capacity = "the rows of detections", model = "f32 [weights + 1] or [weights + 1, 1], the bias last";

} // namespace hog_help

std::vector<SlotInfo> detector_outputs();

template <class Options>
HogMethod checked_method(const Options& options) {
    checked_choice("norm", options.norm);
    check_magnitude("clip", options.clip);
    return {options.voting, options.norm, options.clip, options.gamma, options.signed_phase};
}

BlockGeometry checked_blocks(HogVoting voting, const Dims& cell, const Dims& block, const Dims& block_stride,
                             std::int64_t bins);

WindowGeometry checked_windows(const BlockGeometry& blocks, const Dims& window, const Dims& window_stride);

/// These two refuse what would take more workspace than a tensor can hold.
void check_blocks(const BlockGeometry& blocks, const Dims& picture);
void check_windows(std::int64_t windows);

void check_model(const Operands& operands, Slot slot, const WindowGeometry& geometry);

Operands infer_detections(float threshold, std::int64_t capacity);

} // namespace cleat::detail
