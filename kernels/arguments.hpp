// The host's side of cl_kernels/common.h: from descriptors to the structs and defines that every kernel uses.
#pragma once

#include "cl_kernels/args/common.h"
#include "helpers/runtime/builder.hpp"

namespace cleat::detail {

/// Validation keeps every size, stride and offset that a kernel can reach within 31 bits.
constexpr int to_int(std::int64_t value) { return static_cast<int>(value); }
constexpr unsigned to_uint(std::int64_t value) { return static_cast<unsigned>(value); }

Divisor divisor(std::int64_t value);

/// For `wide_argument`.
void set_wide(unsigned (&words)[2], std::int64_t value);

/// Of a tensor with one scale, or none.
Affine affine_of(const TensorInfo& info);

/// For an operator whose results scale with its inputs: equal scales become 1, which keeps ties exact.
std::pair<Affine, Affine> relative_affines(const TensorInfo& src, const TensorInfo& dst);

/// 256, or the largest power of two that the device allows; but `least` for a kernel that cannot do with fewer.
std::int64_t largest_group(const Device& device, std::int64_t least = 1);

/// The shape of a kernel that gives each work-item a vector or so of its own.
struct KernelShape {
    bool cpu;
    std::int64_t group_size;
    std::int64_t lanes;

    /// A register's worth of floats on a CPU; on a GPU, 16 bytes of the widest element, up to eight lanes.
    static KernelShape of(const Device& device, bool cpu, std::size_t element_size);
    static KernelShape of(const Builder& builder, std::size_t element_size) {
        return of(builder.device(), builder.cpu_shaped(), element_size);
    }

    [[nodiscard]] ProgramSource program(std::string_view file) const;
    [[nodiscard]] std::int64_t groups_for(std::int64_t items) const;
    /// How vectors lie along `axis`.
    [[nodiscard]] Step step(const TensorInfo& info, std::size_t axis) const;
    /// With fewer lanes, if need be, so that every vector along `axis` of each present view is whole and dense.
    [[nodiscard]] KernelShape narrowed_to_fit(const std::vector<View>& views, std::size_t axis) const;
};

/// The same tensors with the fewest axes, at least one, in the memory order of the first. All have one shape.
std::vector<TensorInfo> simplified(std::vector<TensorInfo> tensors);

/// Over the listed axes of tensors that agree in their sizes, outermost first. A tensor that is read
/// backwards has negative strides, and its view still starts at its lowest address.
Walk walk_over(const std::vector<TensorInfo>& tensors, const Dims& axes);

/// Vectors run along the last axis of the tensors, which come from `simplified`.
Sweep sweep_over(const std::vector<TensorInfo>& tensors, const KernelShape& shape);

/// 0, 1, ... up to `count`, without those in `except`.
Dims axes_up_to(std::size_t count, const Dims& except = {});

/// The first `kept` of `dims`, then `more`.
Dims followed_by(Dims dims, std::size_t kept, const Dims& more);

/// Of an `[N,C,H,W]` view; zeros if it is absent.
ImageStrides image_strides(const View& view);

} // namespace cleat::detail
