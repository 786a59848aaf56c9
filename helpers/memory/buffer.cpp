#include <cleat/host.hpp>

#include "helpers/compile/context_state.hpp"
#include "helpers/device/fork.hpp"
#include "helpers/device/headroom.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <utility>

namespace cleat {
namespace detail {
namespace {

bool has_only_cpus(cl_context context) {
    std::vector<cl_device_id> devices;
    check(retained<cl::Context>(context).getInfo(CL_CONTEXT_DEVICES, &devices), "clGetContextInfo");
    return std::ranges::all_of(devices, [](cl_device_id device) {
        cl_device_type type = 0;
        check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr), "clGetDeviceInfo");
        return (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
    });
}

cl::Buffer allocate(cl_context context, std::size_t size, const void* contents) {
    const bool on_host = has_only_cpus(context);
    // PoCL otherwise allocates at the first use, and aborts if that fails. On a GPU the flag would move the buffer.
    const cl_mem_flags flags =
        CL_MEM_READ_WRITE | (on_host ? CL_MEM_ALLOC_HOST_PTR : 0) | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer{clCreateBuffer(context, flags, size, const_cast<void*>(contents), &status)};
    if (status != CL_SUCCESS)
        fail_call(status, text("allocating {} bytes", size));
    if (on_host && !has_headroom(room_to_launch))
        fail(ErrorCode::out_of_memory, "out of memory: allocating {} bytes leaves the driver less than {} MiB", size,
             room_to_launch >> 20);
    return buffer;
}

} // namespace

cl::Buffer allocate_buffer(cl_context context, std::size_t size) { return allocate(context, size, nullptr); }

} // namespace detail

cl_mem create_buffer(const Context& context, std::size_t size, const void* contents) {
    using namespace detail;
    check_not_forked();
    if (const Device& device = ContextState::of(context).device; size > device.max_allocation)
        fail(ErrorCode::out_of_memory, "a buffer of {} bytes is needed, but {} allows at most {}", size, device.name,
             device.max_allocation);
    // OpenCL has no empty buffers.
    cl::Buffer buffer = size > 0 ? allocate(context.handle(), size, contents) : allocate_buffer(context.handle(), 1);
    return std::exchange(buffer(), nullptr);
}

} // namespace cleat
