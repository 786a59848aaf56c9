#pragma once

#include <cleat/context.hpp>

#include "helpers/compile/built_variants.hpp"
#include "helpers/compile/program_cache.hpp"
#include "helpers/device/device.hpp"

namespace cleat::detail {

/// What the copies of a Context share.
struct ContextState {
    ContextState(cl_context context_handle, cl_device_id device_handle, std::shared_ptr<ProgramStore> store);

    static ContextState& of(const Context& context) { return *context.state_; }
    static bool compiles(const Context& context) { return context.compiles_; }
    /// From the program cache, which the result keeps alive.
    static std::shared_ptr<const Kernel> kernel(const Context& context, const ProgramSource& source,
                                                std::string_view name);
    /// The same, or null; see ProgramCache.
    static std::shared_ptr<const Kernel> megakernel(const Context& context, std::span<const Kernel* const> parts,
                                                    std::size_t groups_per_unit);

    const cl::Context context;
    const cl::Device handle;
    const Device device;
    Compiler compiler;
    ProgramCache programs{compiler};
    BuiltVariants built_variants;
};

} // namespace cleat::detail
