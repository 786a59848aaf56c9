#include "c/arguments.hpp"

#include <string>

namespace cleat::c {
namespace {

static_assert(DataType{CLEAT_F32} == DataType::f32 && DataType{CLEAT_F16} == DataType::f16 &&
              DataType{CLEAT_BF16} == DataType::bf16 && DataType{CLEAT_U8} == DataType::u8 &&
              DataType{CLEAT_S8} == DataType::s8 && DataType{CLEAT_S16} == DataType::s16 &&
              DataType{CLEAT_S32} == DataType::s32 && DataType{CLEAT_S64} == DataType::s64);

[[noreturn]] void refuse(const std::string& message) { throw Error{ErrorCode::invalid_argument, message}; }

template <class T>
std::vector<T> copy_array(const T* first, std::size_t count, std::string_view what) {
    const std::span values = read_array(first, count, what);
    return {values.begin(), values.end()};
}

} // namespace

void refuse_null(std::string_view what) { refuse(std::string{what} + " is null"); }

const char* read_text(const char* text, std::string_view what) { return &required(text, what); }

Slot read_slot(const char* name) { return Slot{read_text(name, "a slot's name")}; }

void check_known(std::uint32_t unknown_flags, const void* reserved, std::string_view what) {
    if (unknown_flags != 0)
        refuse("unknown flags " + std::to_string(unknown_flags) + " in " + std::string{what});
    if (reserved != nullptr)
        refuse("'reserved' must be null in " + std::string{what});
}

TensorInfo read_info(const cleat_tensor_info* info, std::string_view tensor) {
    const std::string what = "the descriptor of '" + std::string{tensor} + "'";
    const cleat_tensor_info& given = required(info, what);
    check_known(given.flags & ~(CLEAT_TENSOR_CONSTANT | CLEAT_TENSOR_CHANNELS_LAST), given.reserved, what);
    const bool is_channels_last = (given.flags & CLEAT_TENSOR_CHANNELS_LAST) != 0;
    if (given.type < CLEAT_F32 || given.type > CLEAT_S64)
        refuse("unknown type " + std::to_string(given.type) + " in " + what);
    if (given.rank > max_rank)
        refuse(what + " has rank " + std::to_string(given.rank) + "; the limit is " + std::to_string(max_rank));
    if (is_channels_last && given.strides != nullptr)
        refuse(what + " has both strides and CLEAT_TENSOR_CHANNELS_LAST");

    const Dims shape = copy_array(given.shape, given.rank, "a descriptor's shape");
    const DataType type{given.type};
    TensorInfo result = is_channels_last ? TensorInfo::channels_last(shape, type) : TensorInfo{shape, type};
    if (given.strides != nullptr)
        result.strides.assign(given.strides, given.strides + given.rank);
    if (given.alignment != 0)
        result.alignment = given.alignment;
    result.constant = (given.flags & CLEAT_TENSOR_CONSTANT) != 0;
    const cleat_quantization& quantization = given.quantization;
    result.quantization = {
        .scales = copy_array(quantization.scales, quantization.scale_count, "the array of scales"),
        .zero_points = copy_array(quantization.zero_points, quantization.zero_point_count, "the array of zero points"),
        .axis = quantization.axis,
    };
    return result;
}

Call read_call(const cleat_call* call) {
    const cleat_call& given = required(call, "the call");
    check_known(0, given.reserved, "the call");
    const Declaration& kind = find_operator(read_text(given.name, "the operator's name"));

    Operands operands;
    for (const cleat_operand& operand : read_array(given.operands, given.operand_count, "the array of operands")) {
        const Slot slot = read_slot(operand.slot);
        if (operands.find(slot) != nullptr)
            refuse(std::string{kind.name} + ": slot '" + to_string(slot) + "' is given twice");
        operands.add(slot, read_info(operand.info, slot.name()));
    }
    OptionTexts texts;
    for (const cleat_option& option : read_array(given.options, given.option_count, "the array of options"))
        texts.emplace_back(read_text(option.name, "an option's name"), read_text(option.value, "an option's value"));
    return {kind, std::move(operands), kind.parse(texts)};
}

} // namespace cleat::c
