// Lets provider_peer.py time the provider without its transfers. Loaded globally before the provider, it takes the
// place of the OpenCL loader's two functions.
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <dlfcn.h>

#include <utility>

namespace {

bool skip_writes = false;
bool skip_reads = false;
int skipped = 0;

/// What is left of a transfer without its bytes: its event, and its wait.
cl_int skip(cl_command_queue queue, cl_bool blocking, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    ++skipped;
    const bool has_events = waits > 0 || event != nullptr;
    const cl_int status = has_events ? clEnqueueMarkerWithWaitList(queue, waits, wait_list, event) : CL_SUCCESS;
    return status == CL_SUCCESS && blocking == CL_TRUE ? clFinish(queue) : status;
}

} // namespace

/// Returns how many transfers have been skipped since the last call.
extern "C" int skip_transfers(bool writes, bool reads) {
    skip_writes = writes;
    skip_reads = reads;
    return std::exchange(skipped, 0);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write, size_t offset,
                            size_t size, const void* ptr, cl_uint num_events_in_wait_list,
                            const cl_event* event_wait_list, cl_event* event) {
    static const auto loader = reinterpret_cast<decltype(&clEnqueueWriteBuffer)>(dlsym(RTLD_NEXT, __func__));
    if (skip_writes)
        return skip(command_queue, blocking_write, num_events_in_wait_list, event_wait_list, event);
    return loader(command_queue, buffer, blocking_write, offset, size, ptr, num_events_in_wait_list, event_wait_list,
                  event);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read, size_t offset,
                           size_t size, void* ptr, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
                           cl_event* event) {
    static const auto loader = reinterpret_cast<decltype(&clEnqueueReadBuffer)>(dlsym(RTLD_NEXT, __func__));
    if (skip_reads)
        return skip(command_queue, blocking_read, num_events_in_wait_list, event_wait_list, event);
    return loader(command_queue, buffer, blocking_read, offset, size, ptr, num_events_in_wait_list, event_wait_list,
                  event);
}
