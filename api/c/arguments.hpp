// What a C caller passes, checked and turned into the C++ API's values.
#pragma once

#include <cleat.h>
#include <cleat/declaration.hpp>

#include <any>
#include <span>
#include <string_view>

namespace cleat::c {

[[noreturn]] void refuse_null(std::string_view what);

template <class T>
T& required(T* pointer, std::string_view what) {
    if (pointer == nullptr)
        refuse_null(what);
    return *pointer;
}

/// An empty array may be null.
template <class T>
std::span<T> read_array(T* first, std::size_t count, std::string_view what) {
    return {count > 0 ? &required(first, what) : nullptr, count};
}

const char* read_text(const char* text, std::string_view what);
Slot read_slot(const char* name);
TensorInfo read_info(const cleat_tensor_info* info, std::string_view tensor);

/// Refuses what only a later release would understand.
void check_known(std::uint32_t unknown_flags, const void* reserved, std::string_view what);

struct Call {
    const Declaration& kind;
    Operands operands;
    std::any options;
};

Call read_call(const cleat_call* call);

} // namespace cleat::c
