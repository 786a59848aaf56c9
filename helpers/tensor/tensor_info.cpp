#include <cleat/tensor_info.hpp>

#include "helpers/arithmetic.hpp"
#include "helpers/tensor/layout.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace cleat {
namespace {

using detail::saturating_mul_add;

constexpr std::array<std::string_view, 8> type_names{"f32", "f16", "bf16", "u8", "s8", "s16", "s32", "s64"};
constexpr std::array<std::size_t, type_names.size()> type_sizes{4, 2, 2, 1, 1, 2, 4, 8};

std::size_t index_of(DataType type) {
    const auto index = static_cast<std::size_t>(type);
    if (index >= type_names.size())
        detail::refuse("{} is not a DataType", static_cast<int>(type));
    return index;
}

/// Sizes are clamped, because descriptors exist, and get printed, before they are validated.
std::int64_t at_least(std::int64_t floor, std::int64_t value) { return std::max(floor, value); }

} // namespace

std::size_t size_of(DataType type) { return type_sizes[index_of(type)]; }

std::string_view to_string(DataType type) { return type_names[index_of(type)]; }

DataType parse_data_type(std::string_view name) {
    return static_cast<DataType>(detail::index_of_name(name, type_names, "type"));
}

bool TensorInfo::operator==(const TensorInfo& other) const {
    return type == other.type && shape == other.shape && strides == other.strides && alignment == other.alignment &&
           constant == other.constant && quantization.empty() == other.quantization.empty() &&
           quantization == other.quantization;
}

bool Quantization::operator==(const Quantization& other) const {
    const auto count = [](const Quantization& one) {
        return std::max({one.scales.size(), one.zero_points.size(), std::size_t{1}});
    };
    if (count(*this) != count(other) || (is_per_axis() && axis != other.axis))
        return false;
    // Lists of unequal lengths are not valid, but can be compared before anyone has said so.
    const auto at = [](const auto& list, std::size_t i, auto none) {
        return list.empty() ? none : list[std::min(i, list.size() - 1)];
    };
    for (std::size_t i = 0; i < count(other); ++i)
        if (at(scales, i, 1.0F) != at(other.scales, i, 1.0F) || at(zero_points, i, 0) != at(other.zero_points, i, 0))
            return false;
    return true;
}

TensorInfo::TensorInfo(Dims shape, DataType type) : shape{std::move(shape)}, type{type}, strides(rank(), 1) {
    for (std::size_t axis = rank(); axis > 1; --axis)
        strides[axis - 2] = saturating_mul_add(strides[axis - 1], at_least(1, this->shape[axis - 1]));
}

TensorInfo TensorInfo::channels_last(Dims shape, DataType type) {
    Dims order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (order.size() > 2)
        std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return detail::dense(std::move(shape), type, order);
}

TensorInfo TensorInfo::with_strides(Dims new_strides) const {
    TensorInfo info = *this;
    info.strides = std::move(new_strides);
    return info;
}

TensorInfo TensorInfo::with_alignment(std::size_t bytes) const {
    TensorInfo info = *this;
    info.alignment = bytes;
    return info;
}

TensorInfo TensorInfo::as_constant() const {
    TensorInfo info = *this;
    info.constant = true;
    return info;
}

TensorInfo TensorInfo::quantized(float scale, std::int32_t zero_point) const {
    return quantized({.scales = {scale}, .zero_points = {zero_point}});
}

TensorInfo TensorInfo::quantized(Quantization parameters) const {
    TensorInfo info = *this;
    info.quantization = std::move(parameters);
    return info;
}

std::int64_t TensorInfo::elements() const noexcept {
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1},
                           [](auto count, auto size) { return saturating_mul_add(count, at_least(0, size)); });
}

std::size_t TensorInfo::bytes() const {
    if (elements() == 0)
        return 0;
    std::int64_t span = 1;
    for (std::size_t axis = 0; axis < std::min(rank(), strides.size()); ++axis)
        span = saturating_mul_add(shape[axis] - 1, at_least(0, strides[axis]), span);
    return static_cast<std::size_t>(saturating_mul_add(span, static_cast<std::int64_t>(size_of(type))));
}

std::string to_string(const Dims& dims) {
    std::string list;
    for (const std::int64_t value : dims)
        list += (list.empty() ? "" : ",") + std::to_string(value);
    return "[" + list + "]";
}

std::string to_string(const TensorInfo& info) {
    std::string result = std::string{to_string(info.type)} + to_string(info.shape);
    if (info.strides != TensorInfo{info.shape, info.type}.strides)
        result += info.strides == TensorInfo::channels_last(info.shape, info.type).strides
                      ? " channels-last"
                      : " strides " + to_string(info.strides);
    if (const Quantization& quantization = info.quantization; quantization.is_per_axis())
        result += detail::text(" quantized along axis {}", quantization.axis);
    else if (!quantization.empty())
        result += detail::text(" scale {} zero {}", quantization.scale(), quantization.zero_point());
    if (info.alignment != TensorInfo{}.alignment)
        result += " alignment " + std::to_string(info.alignment);
    return info.constant ? result + " constant" : result;
}

} // namespace cleat
