// The program defines the two OpenCL functions itself, so every call to them passes through here on its way to the
// loader. A replay takes the same way, so the detour cancels out.
#include "probes/recorder.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace cleat::bench {
namespace {

/// While recording; its last entry is the launch to come.
thread_local std::vector<Recording::Launch>* tape = nullptr;

template <class T>
std::vector<T> copy_of(const T* values, std::size_t count) {
    return values != nullptr ? std::vector<T>(values, values + count) : std::vector<T>{};
}

template <class T>
const T* data_or_null(const std::vector<T>& values) {
    return values.empty() ? nullptr : values.data();
}

} // namespace

Recording::Recording(const std::function<void()>& work) : launches_(1) {
    tape = &launches_;
    try {
        work();
    } catch (...) {
        tape = nullptr;
        throw;
    }
    tape = nullptr;
    launches_.pop_back();
}

void Recording::replay(cl_command_queue queue) const {
    cl_int status = CL_SUCCESS;
    for (const Launch& launch : launches_) {
        for (const Argument& argument : launch.arguments)
            status |= clSetKernelArg(argument.kernel, argument.index, argument.size, data_or_null(argument.value));
        status |= clEnqueueNDRangeKernel(queue, launch.kernel, launch.rank, data_or_null(launch.offset),
                                         launch.global.data(), data_or_null(launch.local), 0, nullptr, nullptr);
    }
    if (status != CL_SUCCESS)
        throw std::runtime_error{"a replayed OpenCL call failed"};
}

} // namespace cleat::bench

using cleat::bench::copy_of;
using cleat::bench::tape;

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void* arg_value) {
    static const auto loader = reinterpret_cast<decltype(&clSetKernelArg)>(dlsym(RTLD_NEXT, __func__));
    if (tape != nullptr)
        tape->back().arguments.push_back(
            {kernel, arg_index, arg_size, copy_of(static_cast<const std::byte*>(arg_value), arg_size)});
    return loader(kernel, arg_index, arg_size, arg_value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
    static const auto loader = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
    if (tape != nullptr) {
        tape->back() = {std::move(tape->back().arguments),
                        kernel,
                        work_dim,
                        copy_of(global_work_offset, work_dim),
                        copy_of(global_work_size, work_dim),
                        copy_of(local_work_size, work_dim)};
        tape->emplace_back();
    }
    return loader(command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
                  num_events_in_wait_list, event_wait_list, event);
}
