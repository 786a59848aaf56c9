#pragma once

#include "helpers/compile/program_source.hpp"
#include "helpers/select/variant.hpp"
#include "helpers/text.hpp"

#include <cleat/tensor_info.hpp>

#include <utility>

namespace cleat::detail {

/// What cl_kernels/arch/ptx.h and its emulation need for products of 16-bit floats.
inline ProgramSource& define_mma(ProgramSource& program, DataType type, bool emulated) {
    return program.define("EMULATE_PTX", emulated ? 1 : 0)
        .define("MMA_K", 16)
        .define("MMA_TYPES", text("f32.{0}.{0}", to_string(type)))
        .define("A_TRANSPOSED", 0)
        .define("B_TRANSPOSED", 0);
}

/// For a device that lacks a kernel's tensor cores. cl_kernels/arch/ptx_emulation.h needs local memory of its own.
inline Rejection reject_emulated(const Device& device, std::int64_t local_bytes, std::int64_t group_size) {
    constexpr std::string_view reason = "the device has no such tensor cores";
    return std::cmp_less(local_bytes + 24 * group_size, device.local_memory) ? only_if_forced(reason) : cannot(reason);
}

} // namespace cleat::detail
