// F16 and BF16 are for storage. What a model computes on the way stays in f32, as it does on the CPU provider.
#pragma once

#include "onnxruntime/program/program.hpp"

namespace cleat::onnx {

/// The type in which products read the factors that the model has computed.
enum class FactorType {
    model, ///< The narrow one that it declares, as tensor cores need.
    f32,
};

/// Makes f32 of each narrow value that rounding would change, and that a later step computes with. Outputs are rounded,
/// and so is a cast that another cast reads. Drops the calls that lead to no output.
void promote_to_f32(Program& program, FactorType factors);

} // namespace cleat::onnx
