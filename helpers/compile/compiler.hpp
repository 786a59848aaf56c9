#pragma once

#include <cleat/program_store.hpp>

#include "helpers/compile/program_source.hpp"
#include "helpers/compile/spare_contexts.hpp"

#include <future>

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

    /// While the result lives, threads that compile at once may take up to `most` more OpenCL contexts to do so.
    [[nodiscard]] std::shared_ptr<SpareContexts> allow_spare_contexts(std::size_t most);
    /// NVIDIA's driver takes milliseconds to load its compiler, even for a binary. This has another thread wait for
    /// that.
    [[nodiscard]] std::future<void> load_ahead();

private:
    [[nodiscard]] cl::Program from_source(const cl::Context& context, const ProgramSource& source) const;
    [[nodiscard]] cl::Program from_binary(const cl::Context& context, const ProgramSource& source,
                                          std::span<const std::byte> binary) const;
    [[nodiscard]] cl::Program built(cl::Program program, const ProgramSource& source) const;
    /// A program of our own context, though `build` may be given a spare one.
    [[nodiscard]] cl::Program in_any_context(const ProgramSource& source,
                                             const std::function<cl::Program(const cl::Context&)>& build) const;

    const cl::Context& context_;
    const cl::Device& device_;
    std::shared_ptr<ProgramStore> store_;
    /// Of the device and its driver.
    std::string identity_;
    mutable std::mutex mutex_;
    std::weak_ptr<SpareContexts> spares_;
};

} // namespace cleat::detail
