// The sizes that a model leaves open. A valid model gives a node only sizes that suit it, and its other operands and
// its attributes tell which those are.
#pragma once

#include "onnxruntime/program/graph.hpp"

#include <functional>

namespace cleat::onnx {

/// A shape for each input of a node. A size that is open is negative.
using Shapes = std::vector<Dims>;

/// What a node's open sizes may have to match.
struct Constraints {
    /// Of its operands. Those of a sum, a norm or a concatenation agree from the last axis on.
    Shapes shapes;
    /// Its attributes and small initializers, such as the parts of a split.
    std::vector<Dims> lists;
};

/// Offers `fits` ways to fill in the open sizes, until it takes one. Returns whether it did.
bool solve(const Shapes& open, const Constraints& constraints, const std::function<bool(const Shapes&)>& fits);

} // namespace cleat::onnx
