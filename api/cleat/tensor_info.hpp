#pragma once

#include <cleat/dims.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace [[gnu::visibility("default")]] cleat {

enum class DataType { f32, f16, bf16, u8, s8, s16, s32, s64 };

[[nodiscard]] std::size_t size_of(DataType type);
[[nodiscard]] std::string_view to_string(DataType type);
/// The inverse of `to_string`. Throws for an unknown name.
[[nodiscard]] DataType parse_data_type(std::string_view name);

/// The most elements that one tensor may hold or span. Byte offsets into a buffer have no such limit.
inline constexpr std::int64_t max_elements = (std::int64_t{1} << 31) - 1;

/// An integer `q` stands for `scale (q - zero_point)`. A real value becomes `round(real / scale) + zero_point`, with
/// ties to even and saturation. Operators that compute on quantized tensors give one without scales a scale of 1 and a
/// zero point of 0.
struct Quantization {
    /// None if the tensor is not quantized; one; or, where an operator allows it, one for each index of `axis`.
    std::vector<float> scales{};
    /// None for 0; one; or one for each index of `axis`.
    std::vector<std::int32_t> zero_points{};
    std::int64_t axis = 0;

    [[nodiscard]] bool empty() const noexcept { return scales.empty(); }
    [[nodiscard]] bool is_per_axis() const noexcept { return scales.size() > 1 || zero_points.size() > 1; }
    [[nodiscard]] float scale(std::size_t index = 0) const {
        return scales.empty() ? 1 : scales.at(scales.size() > 1 ? index : 0);
    }
    [[nodiscard]] std::int32_t zero_point(std::size_t index = 0) const {
        return zero_points.empty() ? 0 : zero_points.at(zero_points.size() > 1 ? index : 0);
    }

    /// Whether they give every integer the same meaning.
    bool operator==(const Quantization& other) const;
};

/// A tensor without its memory. Shapes are in ONNX's logical order; layout is only strides.
struct TensorInfo {
    Dims shape;
    DataType type = DataType::f32;
    /// In elements, never negative. An input may repeat elements with a stride of 0.
    Dims strides;
    /// The byte offset of every tensor bound to this descriptor is a multiple of this power of two.
    std::size_t alignment = 16;
    /// The values are the same on every run, so `prepare` may pack them ahead.
    bool constant = false;
    /// For u8, s8, s16 and s32.
    Quantization quantization;

    /// An f32 scalar.
    TensorInfo() = default;
    /// Dense, with the last axis innermost.
    TensorInfo(Dims shape, DataType type);
    /// Dense, with axis 1 innermost: `[N,C,H,W]` stored as NHWC, the tuned layout for convolution and pooling.
    [[nodiscard]] static TensorInfo channels_last(Dims shape, DataType type);

    [[nodiscard]] TensorInfo with_strides(Dims new_strides) const;
    [[nodiscard]] TensorInfo with_alignment(std::size_t bytes) const;
    [[nodiscard]] TensorInfo as_constant() const;
    [[nodiscard]] TensorInfo quantized(float scale, std::int32_t zero_point = 0) const;
    [[nodiscard]] TensorInfo quantized(Quantization parameters) const;

    [[nodiscard]] std::size_t rank() const noexcept { return shape.size(); }
    /// The number of elements. Like `bytes`, it saturates instead of overflowing.
    [[nodiscard]] std::int64_t elements() const noexcept;
    /// From the first byte of the first element to the last byte of the last one.
    [[nodiscard]] std::size_t bytes() const;

    /// One with a scale of 1 differs from one with none, since `copy` rounds to the first and truncates to the other.
    bool operator==(const TensorInfo& other) const;
};

/// For instance `[2,3]`.
[[nodiscard]] std::string to_string(const Dims& dims);
/// For instance `f32[2,3]`, followed by whatever differs from the defaults.
[[nodiscard]] std::string to_string(const TensorInfo& info);

} // namespace cleat
