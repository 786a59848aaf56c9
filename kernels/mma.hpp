#pragma once

#include "helpers/compile/program_source.hpp"
#include "helpers/text.hpp"

#include <cleat/tensor_info.hpp>

namespace cleat::detail {

/// What cl_kernels/arch/ptx.h and its emulation need for products of 16-bit floats.
inline ProgramSource& define_mma(ProgramSource& program, DataType type, bool emulated) {
    return program.define("EMULATE_PTX", emulated ? 1 : 0)
        .define("MMA_K", 16)
        .define("MMA_TYPES", text("f32.{0}.{0}", to_string(type)))
        .define("A_TRANSPOSED", 0)
        .define("B_TRANSPOSED", 0);
}

} // namespace cleat::detail
