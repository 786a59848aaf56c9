#include "helpers/compile/kernel.hpp"

#include <algorithm>

namespace cleat::detail {

std::string binary_of(const cl::Program& program) {
    // The bindings' own query for binaries overlooks a failure to get their sizes.
    std::vector<std::string> binaries;
    for (const std::size_t size : query<CL_PROGRAM_BINARY_SIZES>(program))
        binaries.emplace_back(size, '\0');
    std::vector<char*> targets;
    for (std::string& binary : binaries)
        targets.push_back(binary.data());
    check(clGetProgramInfo(program(), CL_PROGRAM_BINARIES, targets.size() * sizeof(char*), targets.data(), nullptr),
          "clGetProgramInfo");
    const auto binary = std::ranges::max_element(binaries, {}, std::ranges::size);
    return binary != binaries.end() ? std::move(*binary) : "";
}

Kernel::Kernel(const cl::Program& program, const cl::Device& device, std::string name, const ProgramSource& source)
    : program_{program}, name_{std::move(name)}, group_size_{source.group_size}, registers_{source.registers},
      is_persistent_{source.is_persistent} {
    const cl::Kernel& handle = idle_.emplace_back(create_handle());
    check(handle.getWorkGroupInfo(device, CL_KERNEL_WORK_GROUP_SIZE, &group_limit_), "clGetKernelWorkGroupInfo");
    check(handle.getWorkGroupInfo(device, CL_KERNEL_LOCAL_MEM_SIZE, &local_bytes_), "clGetKernelWorkGroupInfo");
    group_limit_ = std::max<std::size_t>(group_limit_, 1);
}

const PtxEntry* Kernel::ptx() const {
    const std::lock_guard lock{mutex_};
    if (!has_read_ptx_)
        ptx_ = PtxEntry::find(binary_of(program_), name_);
    has_read_ptx_ = true;
    return ptx_ ? &*ptx_ : nullptr;
}

cl::Kernel Kernel::create_handle() const {
    cl_int status = CL_SUCCESS;
    cl::Kernel handle{program_, name_.c_str(), &status};
    check(status, "clCreateKernel");
    return handle;
}

Kernel::Borrowed::Borrowed(const Kernel& owner) : owner_{owner} {
    const std::lock_guard lock{owner_.mutex_};
    if (owner_.idle_.empty()) {
        // Room for its return, so that the destructor cannot fail.
        owner_.idle_.reserve(owner_.idle_.capacity() + 1);
        handle_ = owner_.create_handle();
    } else {
        handle_ = std::move(owner_.idle_.back());
        owner_.idle_.pop_back();
    }
}

Kernel::Borrowed::~Borrowed() {
    const std::lock_guard lock{owner_.mutex_};
    owner_.idle_.push_back(std::move(handle_));
}

} // namespace cleat::detail
