#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct ConcatenateOptions {
    std::int64_t axis = 0;
};

/// Joins `Slot::src[0]`, `Slot::src[1]`, ..., which have one type, along an axis.
///
/// `infer` gives `dst` the quantization of the first. An input whose quantization differs from that of `dst` becomes
/// `round((q - its zero point) its scale / the scale of dst + the zero point of dst)`, in f32 with ties to even.
struct Concatenate : OperatorByName<Concatenate, ConcatenateOptions> {
    static constexpr std::size_t max_inputs = 4096;

    static const Declaration& declaration();
};

} // namespace cleat
