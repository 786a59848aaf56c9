#pragma once

#include <cleat/declaration.hpp>

namespace [[gnu::visibility("default")]] cleat {

struct TopKOptions {
    std::int64_t k = 1;
    std::int64_t axis = -1;
    bool largest = true;
};

/// ONNX's TopK, for any type: the `k` largest or smallest elements of each line, in order, and in the optional output
/// `indices` their s64 places. Of equals the earlier comes first, and a NaN is larger than any number.
struct TopK : OperatorType<TopK, TopKOptions, Slot::src> {
    static const Declaration& declaration();
};

} // namespace cleat
