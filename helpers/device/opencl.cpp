#include "helpers/device/opencl.hpp"

#include "helpers/text.hpp"

namespace cleat::detail {
namespace {

/// The statuses that cleat's own calls can meet.
std::string_view name_of(cl_int status) {
#define NAME(status)                                                                                                   \
    case status: return #status
    switch (status) {
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_BUILD_PROGRAM_FAILURE);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_DEVICE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_ARG_SIZE);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_EVENT_WAIT_LIST);
        NAME(CL_INVALID_EVENT);
        NAME(CL_INVALID_BUFFER_SIZE);
    default: return "status";
    }
#undef NAME
}

} // namespace

void fail_call(cl_int status, std::string_view call) {
    const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                        status == CL_INVALID_BUFFER_SIZE;
    fail(memory ? ErrorCode::out_of_memory : ErrorCode::opencl, "{} failed with {} ({})", call, name_of(status),
         status);
}

} // namespace cleat::detail
