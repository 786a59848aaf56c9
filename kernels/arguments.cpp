#include "kernels/arguments.hpp"

#include "cl_kernels/args/elementwise.h"
#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"

#include <algorithm>
#include <bit>

namespace cleat::detail {

FastDivisor fast_divisor(std::int64_t value) {
    // Granlund and Montgomery's round-up method. Nothing is ever divided by an empty axis.
    const auto by = static_cast<std::uint64_t>(std::max<std::int64_t>(value, 1));
    const auto shift = static_cast<unsigned>(std::bit_width(by - 1));
    const std::uint64_t magic = (((std::uint64_t{1} << shift) - by) << 32) / by + 1;
    return {static_cast<unsigned>(by), static_cast<unsigned>(magic), shift};
}

void write_i64(unsigned (&words)[2], std::int64_t value) {
    words[0] = to_uint(value);
    words[1] = to_uint(value >> 32);
}

QuantParams quant_params_of(const TensorInfo& info) {
    return {info.quantization.scale(), static_cast<float>(info.quantization.zero_point())};
}

std::pair<QuantParams, QuantParams> relative_quant_params(const TensorInfo& src, const TensorInfo& dst) {
    std::pair params{quant_params_of(src), quant_params_of(dst)};
    if (params.first.scale == params.second.scale)
        params.first.scale = params.second.scale = 1;
    return params;
}

std::int64_t largest_group(const Device& device, std::int64_t least) {
    return std::max(static_cast<std::int64_t>(std::bit_floor(std::min<std::size_t>(device.max_group_size, 256))),
                    least);
}

KernelConfig KernelConfig::of(const Device& device, bool cpu, std::size_t element_size) {
    const std::int64_t group_size = largest_group(device);
    return {cpu, cpu ? std::min<std::int64_t>(group_size, 64) : group_size,
            cpu || element_size == 1 ? 8 : static_cast<std::int64_t>(16 / element_size)};
}

KernelConfig KernelConfig::widest(const Builder& builder, std::size_t element_size) {
    KernelConfig config = of(builder, element_size);
    config.lanes = config.cpu ? builder.device().cpu->blocking.lanes : config.lanes;
    return config;
}

ProgramSource KernelConfig::program(std::string_view file) const {
    ProgramSource source{.file = file, .group_size = static_cast<std::size_t>(group_size)};
    source.options.reserve(512); // More than any kernel goes on to define.
    source.define("CPU_VARIANT", cpu ? 1 : 0).define("GROUP_SIZE", group_size).define("VEC", lanes);
    return source;
}

std::int64_t KernelConfig::groups_for(std::int64_t items) const { return ceil_div(items, group_size); }

LaneStride KernelConfig::lane_stride(const TensorInfo& info, std::size_t axis) const {
    const bool dense = cpu ? info.strides[axis] == 1 : is_vector_aligned(info, axis, lanes);
    return {to_uint(info.strides[axis]), dense || lanes == 1 ? 1 : 0};
}

KernelConfig KernelConfig::narrowed_to_fit(const std::vector<View>& views, std::size_t axis) const {
    KernelConfig config = *this;
    const auto fits = [&](const View& view) {
        return !view || (view.info.shape[axis] % config.lanes == 0 && config.lane_stride(view.info, axis).dense != 0);
    };
    while (!std::ranges::all_of(views, fits))
        config.lanes = config.lanes > 4 ? config.lanes / 2 : 1;
    return config;
}

std::vector<TensorInfo> coalesced(std::vector<TensorInfo> tensors) {
    Dims kept;
    for (const std::int64_t axis : memory_order(tensors[0])) {
        if (tensors[0].shape[axis] == 1)
            continue;
        const auto continues_last = [&](const TensorInfo& tensor) {
            return tensor.strides[kept.back()] == tensor.strides[axis] * tensor.shape[axis];
        };
        if (!kept.empty() && std::ranges::all_of(tensors, continues_last)) {
            for (TensorInfo& tensor : tensors)
                tensor.shape[axis] *= tensor.shape[kept.back()];
            kept.pop_back();
        }
        kept.push_back(axis);
    }
    for (TensorInfo& tensor : tensors)
        for (Dims* dims : {&tensor.shape, &tensor.strides}) {
            Dims selected(std::max<std::size_t>(kept.size(), 1), 1);
            std::ranges::transform(kept, selected.begin(), [&](std::int64_t axis) { return (*dims)[axis]; });
            *dims = selected;
        }
    return tensors;
}

std::vector<TensorInfo> in_long_lines(std::vector<TensorInfo> tensors, const KernelConfig& config) {
    const Dims shape = tensors[0].shape;
    const auto along = std::find_if(shape.rbegin(), shape.rend(), [](std::int64_t size) { return size >= 8; });
    if (!config.cpu || along == shape.rend())
        return tensors;
    const std::int64_t axis = shape.rend() - along - 1;
    for (TensorInfo& tensor : tensors) {
        std::swap(tensor.shape[axis], tensor.shape.back());
        std::swap(tensor.strides[axis], tensor.strides.back());
    }
    return tensors;
}

OffsetCalculator offset_calculator(const std::vector<TensorInfo>& tensors, const Dims& axes) {
    OffsetCalculator calculator{};
    for (std::size_t i = 0; i < tensors.size(); ++i)
        for (std::size_t axis = 0; axis < tensors[i].rank(); ++axis)
            calculator.origins[i] +=
                to_uint((tensors[i].shape[axis] - 1) * std::max<std::int64_t>(-tensors[i].strides[axis], 0));
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        if (tensors[0].shape[*axis] == 1)
            continue;
        calculator.sizes[calculator.rank] = fast_divisor(tensors[0].shape[*axis]);
        for (std::size_t i = 0; i < tensors.size(); ++i)
            calculator.strides[to_uint(calculator.rank) * OFFSET_TENSORS + i] = to_uint(tensors[i].strides[*axis]);
        ++calculator.rank;
    }
    return calculator;
}

OffsetCalculator each_element(std::vector<TensorInfo> tensors) {
    for (TensorInfo& tensor : tensors)
        tensor.shape = tensors[0].shape;
    tensors = coalesced(std::move(tensors));
    return offset_calculator(tensors, axes_up_to(tensors[0].rank()));
}

TensorInfo with_axis(TensorInfo info, std::size_t axis, std::int64_t size, std::int64_t stride) {
    info.shape[axis] = size;
    info.strides[axis] = stride;
    return info;
}

TensorInfo coordinate_along(const Dims& shape, std::size_t axis) {
    return with_axis(broadcast_to({}, shape), axis, shape[axis], 1);
}

IterSpace iter_space(const std::vector<TensorInfo>& tensors, const KernelConfig& config) {
    const std::size_t last = tensors[0].rank() - 1;
    const std::int64_t length = tensors[0].shape[last];
    const std::int64_t chunks = ceil_div(length, config.lanes);
    IterSpace space{
        .count = to_uint(tensors[0].elements() / length * chunks),
        .length = to_int(length),
        .chunks = fast_divisor(chunks),
        .steps = {},
        .lines = offset_calculator(tensors, axes_up_to(last)),
    };
    for (std::size_t i = 0; i < tensors.size(); ++i)
        space.steps[i] = config.lane_stride(tensors[i], last);
    return space;
}

IterSpace elementwise_space(const std::vector<TensorInfo>& tensors, KernelConfig config) {
    config.lanes *= config.cpu ? CPU_VECTORS_PER_ITEM : 1;
    return iter_space(tensors, config);
}

Dims axes_up_to(std::size_t count, const Dims& except) {
    Dims axes;
    for (std::int64_t axis = 0; axis < static_cast<std::int64_t>(count); ++axis)
        if (std::ranges::count(except, axis) == 0)
            axes.push_back(axis);
    return axes;
}

Dims followed_by(Dims dims, std::size_t kept, const Dims& more) {
    dims.resize(kept);
    dims.insert(dims.end(), more.begin(), more.end());
    return dims;
}

ImageStrides image_strides(const View& view) {
    if (!view)
        return {};
    const Dims& strides = view.info.strides;
    return {to_uint(strides[0]), to_uint(strides[1]), to_uint(strides[2]), to_uint(strides[3])};
}

} // namespace cleat::detail
