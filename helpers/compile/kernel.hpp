#pragma once

#include "helpers/compile/program_source.hpp"
#include "helpers/compile/ptx.hpp"
#include "helpers/device/device.hpp"
#include "helpers/device/opencl.hpp"

#include <mutex>
#include <string>
#include <vector>

namespace cleat::detail {

/// Of the one device that the program was built for.
std::string binary_of(const cl::Program& program);

/// One entry point of a built program. A `cl_kernel`'s arguments are shared state, so each launch borrows a handle
/// that no other thread holds; there are as many as there have ever been concurrent launches.
class Kernel {
public:
    class Borrowed {
    public:
        explicit Borrowed(const Kernel& owner);
        Borrowed(const Borrowed&) = delete;
        Borrowed& operator=(const Borrowed&) = delete;
        ~Borrowed();

        [[nodiscard]] cl_kernel get() const { return handle_(); }

    private:
        const Kernel& owner_;
        cl::Kernel handle_;
    };

    /// The program must outlive it.
    Kernel(const cl::Program& program, const cl::Device& device, std::string name, const ProgramSource& source);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::size_t group_size() const { return group_size_; }
    /// The largest work-group that the device allows this kernel, which may be less than the one it was built for.
    [[nodiscard]] std::size_t group_limit() const { return group_limit_; }
    /// NVIDIA's driver reports 256 for any kernel, but its assembler has made room for the size that is required.
    [[nodiscard]] bool fits_its_group(const Device& device) const {
        return group_size_ <= group_limit_ || (device.has_ptx && group_limit_ == 256);
    }
    /// As the driver reports them.
    [[nodiscard]] std::size_t local_bytes() const { return local_bytes_; }
    /// These two are as its ProgramSource has them.
    [[nodiscard]] std::size_t registers() const { return registers_; }
    [[nodiscard]] bool is_persistent() const { return is_persistent_; }
    /// Null unless it can be a part of a megakernel.
    [[nodiscard]] const PtxEntry* ptx() const;

private:
    [[nodiscard]] cl::Kernel create_handle() const;

    const cl::Program& program_;
    std::string name_;
    std::size_t group_size_, registers_;
    bool is_persistent_;
    std::size_t group_limit_ = 0;
    cl_ulong local_bytes_ = 0;
    mutable std::mutex mutex_;
    mutable std::vector<cl::Kernel> idle_;
    mutable bool has_read_ptx_ = false;
    mutable std::optional<PtxEntry> ptx_;
};

} // namespace cleat::detail
