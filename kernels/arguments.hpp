// The host's side of cl_kernels/common.h: from descriptors to the structs and defines that every kernel uses.
#pragma once

#include "cl_kernels/args/common.h"
#include "helpers/recipe/builder.hpp"

namespace cleat::detail {

/// Validation keeps every size, stride and offset that a kernel can reach within 31 bits.
constexpr int to_int(std::int64_t value) { return static_cast<int>(value); }
constexpr unsigned to_uint(std::int64_t value) { return static_cast<unsigned>(value); }

FastDivisor fast_divisor(std::int64_t value);

/// For `read_i64`.
void write_i64(unsigned (&words)[2], std::int64_t value);

/// Of a tensor with one scale, or none.
QuantParams quant_params_of(const TensorInfo& info);

/// For an operator whose results scale with its inputs: equal scales become 1, which keeps ties exact.
std::pair<QuantParams, QuantParams> relative_quant_params(const TensorInfo& src, const TensorInfo& dst);

/// 256, or the largest power of two that the device allows; but `least` for a kernel that cannot do with fewer.
std::int64_t largest_group(const Device& device, std::int64_t least = 1);

/// The work-group and the vector width of a kernel that gives each work-item a vector or so of its own.
struct KernelConfig {
    bool cpu;
    std::int64_t group_size;
    std::int64_t lanes;

    /// Eight lanes on a CPU; on a GPU, 16 bytes of the widest element, up to eight lanes.
    static KernelConfig of(const Device& device, bool cpu, std::size_t element_size);
    static KernelConfig of(const Builder& builder, std::size_t element_size) {
        return of(builder.device(), builder.target() == Target::cpu, element_size);
    }

    /// The same, but with all the lanes of a CPU's vectors, for a kernel that computes more than it moves.
    static KernelConfig widest(const Builder& builder, std::size_t element_size);

    /// For a kernel whose work-items each take one element.
    static KernelConfig one_lane(const Builder& builder) {
        const KernelConfig config = of(builder, 1);
        return {config.cpu, config.group_size, 1};
    }

    [[nodiscard]] ProgramSource program(std::string_view file) const;
    [[nodiscard]] std::int64_t groups_for(std::int64_t items) const;
    /// How vectors lie along `axis`.
    [[nodiscard]] LaneStride lane_stride(const TensorInfo& info, std::size_t axis) const;
    /// With fewer lanes, if need be, so that every vector along `axis` of each present view is whole and dense.
    [[nodiscard]] KernelConfig narrowed_to_fit(const std::vector<View>& views, std::size_t axis) const;
};

/// The same tensors with the fewest axes, at least one, in the memory order of the first. All have one shape.
std::vector<TensorInfo> coalesced(std::vector<TensorInfo> tensors);

/// A CPU pays for each line as for dozens of elements. So there a last axis that fills no vector trades places with a
/// long one.
std::vector<TensorInfo> in_long_lines(std::vector<TensorInfo> tensors, const KernelConfig& config);

/// Over the listed axes of tensors that agree in their sizes, outermost first. A tensor that is read
/// backwards has negative strides, and its view still starts at its lowest address.
OffsetCalculator offset_calculator(const std::vector<TensorInfo>& tensors, const Dims& axes);

/// Over the elements of the first tensor, in its memory order. Of the others, only the strides count.
OffsetCalculator each_element(std::vector<TensorInfo> tensors);

/// `info` with another size and stride along one axis.
TensorInfo with_axis(TensorInfo info, std::size_t axis, std::int64_t size, std::int64_t stride);

/// A descriptor in which each element's offset is its coordinate along `axis`.
TensorInfo coordinate_along(const Dims& shape, std::size_t axis);

/// Vectors run along the last axis of the tensors, which come from `coalesced`.
IterSpace iter_space(const std::vector<TensorInfo>& tensors, const KernelConfig& config);

/// `iter_space`, for a kernel that loops with EACH_CHUNK.
IterSpace elementwise_space(const std::vector<TensorInfo>& tensors, KernelConfig config);

/// 0, 1, ... up to `count`, without those in `except`.
Dims axes_up_to(std::size_t count, const Dims& except = {});

/// The first `kept` of `dims`, then `more`.
Dims followed_by(Dims dims, std::size_t kept, const Dims& more);

/// Of an `[N,C,H,W]` view; zeros if it is absent.
ImageStrides image_strides(const View& view);

} // namespace cleat::detail
