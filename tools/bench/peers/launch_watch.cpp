// OpenCV falls back from OpenCL to the host without a word. So opencv_peer.py has it load this module in place of the
// OpenCL loader, to see which kernels a call launches. Every other function comes from the loader, which this links.
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <dlfcn.h>

#include <array>

namespace {

using Listener = void (*)(const char* kernel_name);
Listener listener = nullptr;

} // namespace

/// Null stops it.
extern "C" void watch_launches(Listener on_launch) { listener = on_launch; }

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
    static const auto loader = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
    const cl_int status = loader(command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
                                 num_events_in_wait_list, event_wait_list, event);
    if (listener != nullptr && status == CL_SUCCESS) {
        std::array<char, 256> name{};
        clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
        listener(name.data());
    }
    return status;
}
