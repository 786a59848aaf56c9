// Steps that several rules share. ONNX's quantized operators are the plain ones, on operands of their own making.
#pragma once

#include "onnxruntime/import/rules/lowering.hpp"
#include "onnxruntime/program/views.hpp"
#include "onnxruntime/text.hpp"

#include <cleat/nn/pool2d.hpp>
#include <cleat/tensor/binary.hpp>
#include <cleat/tensor/compare.hpp>
#include <cleat/tensor/gather.hpp>
#include <cleat/tensor/unary.hpp>
#include <cleat/tensor/where.hpp>

#include <algorithm>
#include <numeric>

namespace cleat::onnx {

inline bool is_real(DataType type) { return type == DataType::f32 || is_narrow(type); }
inline bool is_byte(DataType type) { return type == DataType::u8 || type == DataType::s8; }

inline Value apply(Lowering& node, const Value& x, const UnaryOptions& function) {
    return node.call<Unary>({{Slot::src, x}}, function);
}

inline Value cast(Lowering& node, const Value& x, DataType type) {
    return x.info.type == type ? x : node.copy(x, dense_like(x.info, type));
}

inline Value compare(Lowering& node, CompareKind kind, const Value& a, const Value& b) {
    return node.call<Compare>({{Slot::a, a}, {Slot::b, b}}, {kind});
}

inline Value select(Lowering& node, const Value& condition, const Value& a, const Value& b) {
    return node.call<Where>({{Where::condition, condition}, {Slot::a, a}, {Slot::b, b}});
}

inline Argument indices_below(const Lowering& node, const Value& indices, std::int64_t size) {
    return node.checked(Slot::indices, indices, [&](std::int64_t index) { return index >= -size && index < size; });
}

inline Value gathered(Lowering& node, const Value& x, std::size_t axis, const Value& indices) {
    return node.call<Gather>({{Slot::src, x}, indices_below(node, indices, x.info.shape[axis])},
                             {static_cast<std::int64_t>(axis)});
}

/// An attribute with `count` values, none of which is less than the default.
inline Dims per_axis(Lowering& node, std::string_view name, std::size_t count, std::int64_t least) {
    Dims values = node.attribute<Dims>(name).value_or(Dims(count, least));
    if (values.size() != count ||
        std::ranges::any_of(values, [&](std::int64_t n) { return n < least || n > max_elements; }))
        refuse("{} must be {} values of at least {}, got {}", name, count, least, to_string(values));
    return values;
}

/// 0, 1, ..., count - 1, as s32.
inline Value numbers_below(Lowering& node, std::int64_t count) {
    std::vector<std::int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return node.literal({{count}, DataType::s32}, std::as_bytes(std::span{numbers}));
}

/// As s64, along one of `rank` axes.
Value coordinates(Lowering& node, std::int64_t count, std::size_t axis = 0, std::size_t rank = 1);

/// For each element of a matrix, its column less its row.
Value diagonals(Lowering& node, std::int64_t rows, std::int64_t columns);

/// The enumerator that ONNX calls `word`.
template <class Choice>
Choice choice(std::string_view word, std::initializer_list<std::pair<std::string_view, Choice>> choices) {
    for (const auto& [name, value] : choices)
        if (name == word)
            return value;
    refuse("cleat has no '{}'", word);
}

struct Factors {
    Value left, right;
    std::optional<Value> addend{};
    /// Of the product, if it is not the operator's own choice.
    std::optional<DataType> type{};
};

/// `(x - zero_point) scale` in f32, where the three broadcast against each other.
Value dequantize_by_tensors(Lowering& node, const Value& x, const Value& scale, const std::optional<Value>& zero_point);

inline std::optional<Value> optional_input(const Lowering& node, std::size_t index) {
    return node.has_input(index) ? std::optional{node.input(index)} : std::nullopt;
}

/// Inputs 0, 1 and, if there is one, 2.
inline Factors factors_of(const Lowering& node) { return {node.input(0), node.input(1), optional_input(node, 2)}; }

/// A list as axis `axis` of `rank`.
inline Value along(Lowering& node, const Value& list, std::size_t axis, std::size_t rank) {
    Dims shape(rank, 1);
    shape.at(axis) = list.info.elements();
    return node.reshape(list, shape);
}

// Each reads its attributes from the node.
Value combine(Lowering& node, BinaryKind kind, const Value& a, const Value& b);
Value concatenate(Lowering& node, const std::vector<Value>& parts);
Value convolve(Lowering& node, const Factors& factors);
Value gemm(Lowering& node, const Factors& factors);
Value matmul(Lowering& node, const Factors& factors);
Value pool(Lowering& node, const Value& x, PoolKind kind);
Value pool_globally(Lowering& node, const Value& x, PoolKind kind);
Value softmax(Lowering& node, const Value& x, std::int64_t opset, bool log);

} // namespace cleat::onnx
