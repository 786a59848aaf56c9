#include "operators/hog.hpp"

#include <cmath>

namespace cleat::detail {
namespace {

void check_multiple(std::string_view option, const Dims& size, std::string_view unit_name, const Dims& unit) {
    if (size[0] % unit[0] != 0 || size[1] % unit[1] != 0)
        refuse("{} must be a multiple of {}, {}, got {}", option, unit_name, to_string(unit), to_string(size));
}

} // namespace

std::vector<SlotInfo> detector_outputs() {
    return {{HogOutputs::detections, "f32 [capacity,6]: x, y, width, height, class, score. Sorted by class, by score "
                                     "from the highest, then by y and x. Rows left over are 0"},
            {HogOutputs::count, "s32 [1]: the number of detections, even past capacity"}};
}

BlockGeometry checked_blocks(HogVoting voting, const Dims& cell, const Dims& block, const Dims& block_stride,
                             std::int64_t bins) {
    checked_choice("voting", voting);
    const Dims cells = checked_size("cell", cell, HogLimits::max_block);
    const Dims blocks = checked_size("block", block, HogLimits::max_block);
    const Dims strides = checked_size("block_stride", block_stride, HogLimits::max_side);
    check_range("bins", bins, 1, HogLimits::max_bins);
    check_multiple("block", blocks, "cell", cells);
    if (voting == HogVoting::cell)
        check_multiple("block_stride", strides, "cell", cells);
    return {{cells[0], blocks[0], strides[0]}, {cells[1], blocks[1], strides[1]}, bins};
}

WindowGeometry checked_windows(const BlockGeometry& blocks, const Dims& window, const Dims& window_stride) {
    const Dims sizes = checked_size("window", window, HogLimits::max_side);
    const Dims strides = checked_size("window_stride", window_stride, HogLimits::max_side);
    const auto is_tiled = [](const BlockAxis& axis, std::int64_t size) {
        return size >= axis.block && (size - axis.block) % axis.stride == 0;
    };
    const Dims block_stride{blocks.y.stride, blocks.x.stride};
    if (!is_tiled(blocks.y, sizes[0]) || !is_tiled(blocks.x, sizes[1]))
        refuse("window must be one block, {}, and a whole number of block_stride, {}, got {}",
               to_string(Dims{blocks.y.block, blocks.x.block}), to_string(block_stride), to_string(sizes));
    check_multiple("window_stride", strides, "block_stride", block_stride);
    return {blocks, {sizes[0], strides[0]}, {sizes[1], strides[1]}};
}

void check_blocks(const BlockGeometry& blocks, const Dims& picture) {
    const Dims descriptor = blocks.descriptor_shape(picture);
    const Dims cells{picture[0] / blocks.y.cell, picture[1] / blocks.x.cell, blocks.bins};
    for (const Dims& shape : {descriptor, cells})
        if (TensorInfo{shape, DataType::f32}.elements() > max_elements)
            refuse("cell and block_stride make {} values of this picture, past the limit of {}", to_string(shape),
                   max_elements);
}

void check_windows(std::int64_t windows) {
    if (windows > HogSearch::max_windows)
        refuse("window_stride makes {} windows, past the limit of {}", windows, HogSearch::max_windows);
}

void check_model(const Operands& operands, Slot slot, const WindowGeometry& geometry) {
    check_type(operands, slot, DataType::f32);
    const std::int64_t length = geometry.weights() + 1;
    if (const Dims& shape = operands.at(slot).shape; shape != Dims{length} && shape != Dims{length, 1})
        refuse("{} must have the shape [{}]: the window's {} weights and a bias, got {}", slot.name(), length,
               length - 1, to_string(shape));
}

Operands infer_detections(float threshold, std::int64_t capacity) {
    constexpr std::int64_t fields = 6;
    if (std::isnan(threshold))
        refuse("threshold must be a number, got nan");
    check_range("capacity", capacity, 0, max_elements / fields);
    return {{HogOutputs::detections, {{capacity, fields}, DataType::f32}}, {HogOutputs::count, {{1}, DataType::s32}}};
}

} // namespace cleat::detail
