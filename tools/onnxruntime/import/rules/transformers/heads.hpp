// Steps that the rules of attention share. Heads are `[batch, head, position, size]`.
#pragma once

#include "onnxruntime/import/rules/steps.hpp"

#include <cleat/tensor/concatenate.hpp>

namespace cleat::onnx {

/// From that shape, or from `[batch, position, head size]`.
inline Value by_head(Lowering& node, const Value& x, std::int64_t heads) {
    const Dims& shape = x.info.shape;
    if (shape.size() == 4)
        return x;
    if (shape.size() != 3 || heads < 1 || shape[2] % heads != 0)
        refuse("it needs four axes, or three and a number of heads, got {} and {}", to_string(shape), heads);
    return transposed(node.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

/// `[batch, position, head size]`.
inline Value by_position(Lowering& node, const Value& heads) {
    const Dims& shape = heads.info.shape;
    return node.reshape(transposed(heads, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

inline Value along_positions(Lowering& node, const Value& earlier, const Value& later) {
    return node.call<Concatenate>({{Slot::src[0], earlier}, {Slot::src[1], later}}, {2});
}

} // namespace cleat::onnx
