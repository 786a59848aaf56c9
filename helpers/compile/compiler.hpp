#pragma once

#include <cleat/program_store.hpp>

#include "helpers/compile/program_source.hpp"
#include "helpers/device/opencl.hpp"

namespace cleat::detail {

/// Gets programs for one device: from the store if they are there, and otherwise from the driver's compiler.
class Compiler {
public:
    /// The handles must outlive it. `store` may be null.
    Compiler(const cl::Context& context, const cl::Device& device, std::shared_ptr<ProgramStore> store);

    [[nodiscard]] const cl::Device& device() const { return device_; }
    [[nodiscard]] cl::Program program(const ProgramSource& source) const;
    /// The driver keeps what it has assembled, so the store has nothing to add.
    [[nodiscard]] cl::Program from_ptx(std::string_view module) const;

private:
    [[nodiscard]] cl::Program from_source(const ProgramSource& source) const;
    [[nodiscard]] cl::Program from_binary(const ProgramSource& source, std::span<const std::byte> binary) const;
    [[nodiscard]] cl::Program built(cl::Program program, const ProgramSource& source) const;

    const cl::Context& context_;
    const cl::Device& device_;
    std::shared_ptr<ProgramStore> store_;
    /// Of the device and its driver.
    std::string identity_;
};

} // namespace cleat::detail
