// Where exceptions become statuses.
#pragma once

#include <cleat.h>

#include "c/arguments.hpp"

namespace cleat::c {

/// Call it while handling an exception.
cleat_status* current_status() noexcept;

/// The body of a C function that can fail.
template <class Work>
cleat_status* guard(const Work& work) noexcept {
    try {
        work();
        return nullptr;
    } catch (...) {
        return current_status();
    }
}

/// The same for one with a result, which is null or 0 after a failure.
template <class Result, class Make>
cleat_status* produce(Result* result, const Make& make) noexcept {
    return guard([&] {
        required(result, "the pointer for the result") = {};
        *result = make();
    });
}

} // namespace cleat::c
