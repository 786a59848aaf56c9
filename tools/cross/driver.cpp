#include "cross/driver.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <string>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
struct _cl_device_id {
    cleat::tools::Gpu gpu;
    std::filesystem::path folder;
};
struct _cl_program {
    std::string source;
};

namespace {

_cl_device_id the_device;

/// No other handle is ever looked into.
template <class Handle>
Handle any_handle() {
    return reinterpret_cast<Handle>(&the_device);
}

cl_int answer(const void* data, std::size_t length, std::size_t size, void* value, std::size_t* full_size) {
    if (value != nullptr)
        std::memcpy(value, data, std::min(size, length));
    if (full_size != nullptr)
        *full_size = length;
    return CL_SUCCESS;
}

cl_int answer(const std::string& text, std::size_t size, void* value, std::size_t* full_size) {
    return answer(text.c_str(), text.size() + 1, size, value, full_size);
}

cl_int answer(cl_ulong number, std::size_t size, void* value, std::size_t* full_size) {
    return answer(&number, sizeof number, size, value, full_size);
}

} // namespace

cleat::Context cleat::tools::recording_context(const Gpu& gpu, const std::filesystem::path& folder) {
    the_device = {gpu, folder};
    return {any_handle<cl_context>(), &the_device};
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* full_size) {
    switch (name) {
    case CL_DEVICE_NAME: return answer(std::string{device->gpu.name}, size, value, full_size);
    case CL_DEVICE_EXTENSIONS: return answer(std::string{device->gpu.extensions}, size, value, full_size);
    case CL_DEVICE_PROFILE: return answer("FULL_PROFILE", size, value, full_size);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer(cl_ulong{1} << 31, size, value, full_size);
    default: return answer(device->gpu.numbers()[name], size, value, full_size);
    }
}

cl_int clGetPlatformInfo(cl_platform_id /*platform*/, cl_platform_info /*name*/, size_t size, void* value,
                         size_t* full_size) {
    return answer("OpenCL 1.2 ", size, value, full_size);
}

cl_int clGetContextInfo(cl_context /*context*/, cl_context_info /*name*/, size_t size, void* value, size_t* full_size) {
    return answer(reinterpret_cast<cl_ulong>(&the_device), size, value, full_size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel /*kernel*/, cl_device_id device, cl_kernel_work_group_info /*name*/,
                                size_t size, void* value, size_t* full_size) {
    return answer(device->gpu.largest_group, size, value, full_size);
}

cl_program clCreateProgramWithSource(cl_context /*context*/, cl_uint /*count*/, const char** sources,
                                     const size_t* lengths, cl_int* status) {
    *status = CL_SUCCESS;
    return new _cl_program{{sources[0], lengths[0]}};
}

cl_int clBuildProgram(cl_program program, cl_uint /*count*/, const cl_device_id* /*devices*/, const char* options,
                      void (* /*notify*/)(cl_program, void*), void* /*data*/) {
    static std::atomic<int> programs = 0;
    std::ofstream file{the_device.folder / (std::to_string(programs++) + ".cl")};
    return file << "// " << options << '\n' << program->source << std::flush ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

cl_kernel clCreateKernel(cl_program /*program*/, const char* /*name*/, cl_int* status) {
    *status = CL_SUCCESS;
    return any_handle<cl_kernel>();
}

// All lives as long as the process.
#define UNCOUNTED(Kind, Handle)                                                                                        \
    cl_int clRetain##Kind(Handle) { return CL_SUCCESS; }                                                               \
    cl_int clRelease##Kind(Handle) { return CL_SUCCESS; }
UNCOUNTED(Device, cl_device_id)
UNCOUNTED(Context, cl_context)
UNCOUNTED(Program, cl_program)
UNCOUNTED(Kernel, cl_kernel)
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
