#include "helpers/runtime/kernel.hpp"

#include "helpers/text.hpp"

#include <array>

namespace cleat::detail {

Kernel::Kernel(const cl::Program& program, const cl::Device& device, std::string name)
    : program_{program}, name_{std::move(name)} {
    const cl::Kernel& handle = idle_.emplace_back(create_handle());
    std::array<std::size_t, 3> required{};
    std::size_t allowed = 0;
    check(handle.getWorkGroupInfo(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, &required), "clGetKernelWorkGroupInfo");
    check(handle.getWorkGroupInfo(device, CL_KERNEL_WORK_GROUP_SIZE, &allowed), "clGetKernelWorkGroupInfo");
    group_size_ = required[0];
    if (group_size_ > allowed)
        fail(ErrorCode::unsupported, "{} needs work-groups of {}; the device allows {}", name_, group_size_, allowed);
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
