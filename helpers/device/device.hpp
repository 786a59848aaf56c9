#pragma once

#include <cleat/opencl.hpp>
#include <cleat/variant.hpp>

#include "helpers/device/profile.hpp"

#include <cstddef>
#include <string>

namespace cleat::detail {

/// What a device can do. Kernels are chosen by this, and never by a vendor's name.
struct Device {
    /// A simulator runs a GPU's kernels on a CPU.
    enum class Kind { gpu, cpu, simulator };

    [[nodiscard]] static Device inspect(cl_device_id handle);

    [[nodiscard]] bool has(Capability capability) const;
    [[nodiscard]] bool runs_on_cpu() const { return kind != Kind::gpu; }
    /// Of the variants that suit it.
    [[nodiscard]] Target target() const { return kind == Kind::cpu && has_long_loops ? Target::cpu : Target::gpu; }

    std::string name;
    Kind kind;
    std::int64_t compute_units;
    std::size_t max_group_size, local_memory, max_allocation, max_argument_bytes;

    /// Its compiler takes inline PTX, and the card has these instructions.
    bool has_ptx, has_sm_80, has_mma, has_wgmma;
    /// A kernel can make them. Older assemblers take their strides in other units.
    bool has_tensor_maps;
    /// Those of cl_kernels/arch/sub_groups.h, beside PTX's; and arithmetic on `half`.
    bool has_intel_sub_groups, has_fp16;
    /// The instruction that its compiler can be asked for by name, as cl_kernels/arch/dot_product.h calls it; or none.
    std::string_view dot_product;
    /// It is this computer's x86 processor, with AVX-512's `vpdpbusd`, and its compiler takes assembly.
    bool has_vnni;
    /// OpenCL itself promises no such thing.
    bool has_forward_progress;
    /// After a fence, a work-group sees what another has written in the same launch. Nor does it promise that.
    bool has_device_fence;
    /// Its programs are PTX, and its work-groups start in order, so several kernels can be made one.
    bool has_megakernels;
    /// Unless 0, its driver builds one program at a time in a context, and its memory can spare so many more contexts.
    std::size_t spare_contexts;
    /// Each buffer argument adds to the time of an enqueue, so tensors that lie in one buffer should share one.
    bool shares_buffer_arguments;
    /// For absent tensors, which then add nothing to that time. Drivers over Vulkan refuse them.
    bool takes_null_buffers;
    /// Older llvmpipe ends a work-item's loops after 65,535 turns, which the kernels for CPUs soon take.
    bool has_long_loops;
    /// Two ways round a driver's faults, which cl_kernels/common.h explains.
    bool groups_along_z, avoids_forced_inlining;

    /// For the variants of either target, since any can be forced.
    const GpuProfile* gpu;
    const CpuProfile* cpu;
};

} // namespace cleat::detail
