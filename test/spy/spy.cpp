#include "spy/spy.hpp"

#include "spy/faults.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <unordered_set>

namespace cleat::test {
namespace {

thread_local Spy* current = nullptr;

/// A driver may call its own entry points, which is none of the tests' business.
thread_local bool inside_driver = false;

template <class... Arguments>
auto last_of(Arguments... arguments) {
    return std::get<sizeof...(Arguments) - 1>(std::tuple{arguments...});
}

/// What an entry point returns when it fails: the status, or else null, with the status in its last argument.
template <class Result, class... Arguments>
Result failure(Arguments... arguments) {
    if constexpr (std::is_pointer_v<Result>) {
        if (cl_int* const status = last_of(arguments...))
            *status = Faults::status;
        return nullptr;
    } else {
        return Faults::status;
    }
}

template <class Result, class Handle, class... Rest>
void count_references(Faults& faults, std::string_view name, Result result, Handle handle, Rest... rest) {
    if constexpr (std::is_pointer_v<Result>) {
        if (name.starts_with("clCreate") && result)
            faults.count_reference(result, 1, name);
    } else if constexpr (sizeof...(Rest) == 0) {
        if (name.starts_with("clRetain") || name.starts_with("clRelease"))
            faults.count_reference(handle, name.starts_with("clRetain") ? 1 : -1, name);
    } else if constexpr (std::is_same_v<decltype(last_of(rest...)), cl_event*>) {
        if (const cl_event* const event = last_of(rest...); event && result == CL_SUCCESS)
            faults.count_reference(*event, 1, name);
    }
}

/// Calls the real `Function` unless it is to fail, then lets `record` take notes.
template <auto Function, class Record, class... Arguments>
auto forward(const char* name, Record record, Arguments... arguments) {
    using Result = decltype(Function(arguments...));
    static const auto real = reinterpret_cast<decltype(Function)>(dlsym(RTLD_NEXT, name));
    if (inside_driver)
        return real(arguments...);

    Faults* const faults = Faults::current();
    const bool fails = faults && faults->intercept(name);
    if (fails && !std::string_view{name}.starts_with("clRelease"))
        return failure<Result>(arguments...);

    inside_driver = true;
    const Result result = real(arguments...);
    inside_driver = false;
    if (faults)
        count_references(*faults, name, result, arguments...);
    if (current)
        record(*current, name);
    return fails ? failure<Result>(arguments...) : result;
}

void unrecorded(Spy& /*spy*/, const char* /*name*/) {}

void note_slow_call(Spy& spy, const char* name) { spy.slow_calls.emplace_back(name); }

void allocation(Spy& spy, const char* name) {
    note_slow_call(spy, name);
    ++spy.buffers_held;
}

auto adds(int Spy::*count, int change) {
    return [=](Spy& spy, const char*) { spy.*count += change; };
}

auto command(cl_uint count, const cl_event* wait_for, const cl_event* event) {
    return [=](Spy& spy, const char*) {
        spy.commands.push_back({{wait_for, wait_for + count}, event ? *event : nullptr});
        spy.events_held += event ? 1 : 0;
    };
}

} // namespace

Spy::Spy() { current = this; }
Spy::~Spy() { current = nullptr; }

// Both walks go in the order of time, because a driver may reuse the handle of a released event.
bool Spy::all_lead_to(cl_event last) const {
    std::unordered_set<cl_event> awaited{last};
    return std::all_of(commands.rbegin(), commands.rend(), [&](const Command& command) {
        const bool is_awaited = awaited.erase(command.event) > 0;
        awaited.insert(command.wait_for.begin(), command.wait_for.end());
        return is_awaited;
    });
}

bool Spy::all_follow(cl_event first) const {
    std::unordered_set<cl_event> later{first};
    return std::ranges::all_of(commands, [&](const Command& command) {
        const bool follows = std::ranges::any_of(command.wait_for, [&](cl_event e) { return later.contains(e); });
        later.insert(command.event);
        return follows;
    });
}

} // namespace cleat::test

#define FORWARD(function, record, ...)                                                                                 \
    using namespace cleat::test;                                                                                       \
    return forward<function>(#function, record, __VA_ARGS__)

#define RETAIN_AND_RELEASE(Kind, Handle)                                                                               \
    cl_int clRetain##Kind(Handle handle) { FORWARD(clRetain##Kind, unrecorded, handle); }                              \
    cl_int clRelease##Kind(Handle handle) { FORWARD(clRelease##Kind, unrecorded, handle); }

#define QUERY(function, Handle, Name)                                                                                  \
    cl_int function(Handle handle, Name name, size_t size, void* value, size_t* full_size) {                           \
        FORWARD(function, unrecorded, handle, name, size, value, full_size);                                           \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RETAIN_AND_RELEASE(Device, cl_device_id)
RETAIN_AND_RELEASE(Context, cl_context)
RETAIN_AND_RELEASE(CommandQueue, cl_command_queue)
RETAIN_AND_RELEASE(Program, cl_program)
RETAIN_AND_RELEASE(Kernel, cl_kernel)

QUERY(clGetPlatformInfo, cl_platform_id, cl_platform_info)
QUERY(clGetContextInfo, cl_context, cl_context_info)
QUERY(clGetCommandQueueInfo, cl_command_queue, cl_command_queue_info)
QUERY(clGetProgramInfo, cl_program, cl_program_info)
QUERY(clGetMemObjectInfo, cl_mem, cl_mem_info)
QUERY(clGetEventInfo, cl_event, cl_event_info)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* full_size) {
    if (const cleat::test::Spy* spy = cleat::test::current; spy && spy->device_writes.contains(name)) {
        const std::string& text = spy->device_writes.at(name);
        if (value)
            std::memcpy(value, text.c_str(), std::min(size, text.size() + 1));
        if (full_size)
            *full_size = text.size() + 1;
        return CL_SUCCESS;
    }
    const auto replace = [=](cleat::test::Spy& spy, const char*) {
        if (value && spy.device_says.contains(name))
            std::memcpy(value, &spy.device_says.at(name), std::min(size, sizeof(cl_ulong)));
    };
    FORWARD(clGetDeviceInfo, replace, device, name, size, value, full_size);
}
cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void* value, size_t* full_size) {
    FORWARD(clGetProgramBuildInfo, unrecorded, program, device, name, size, value, full_size);
}
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* full_size) {
    const auto lower = [=](const cleat::test::Spy& spy, const char*) {
        if (auto* const limit = static_cast<size_t*>(value); limit && name == CL_KERNEL_WORK_GROUP_SIZE)
            *limit = std::min(*limit, spy.kernel_group_limit);
    };
    FORWARD(clGetKernelWorkGroupInfo, lower, kernel, device, name, size, value, full_size);
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    FORWARD(clGetPlatformIDs, unrecorded, room, platforms, count);
}
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
    FORWARD(clGetDeviceIDs, unrecorded, platform, type, room, devices, count);
}
cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
    FORWARD(clCreateContext, unrecorded, properties, count, devices, notify, data, status);
}
cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* status) {
    FORWARD(clCreateCommandQueue, unrecorded, context, device, properties, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* sizes,
                                     cl_int* status) {
    FORWARD(clCreateProgramWithSource, unrecorded, context, count, texts, sizes, status);
}
cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* status) {
    FORWARD(clCreateProgramWithBinary, unrecorded, context, count, devices, sizes, binaries, statuses, status);
}
cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
    FORWARD(clCreateKernel, unrecorded, program, name, status);
}
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    const auto note = [=](cleat::test::Spy& spy, const char*) {
        if (size == sizeof(cl_mem) && (!value || !*static_cast<const cl_mem*>(value)))
            spy.zero_arguments.push_back(index);
    };
    FORWARD(clSetKernelArg, note, kernel, index, size, value);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
    FORWARD(clCreateBuffer, allocation, context, flags, size, host, status);
}
cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void* region,
                         cl_int* status) {
    FORWARD(clCreateSubBuffer, allocation, buffer, flags, type, region, status);
}
cl_int clRetainMemObject(cl_mem buffer) { FORWARD(clRetainMemObject, adds(&Spy::buffers_held, 1), buffer); }
cl_int clReleaseMemObject(cl_mem buffer) { FORWARD(clReleaseMemObject, adds(&Spy::buffers_held, -1), buffer); }

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
    FORWARD(clCreateUserEvent, adds(&Spy::events_held, 1), context, status);
}
cl_int clRetainEvent(cl_event event) { FORWARD(clRetainEvent, adds(&Spy::events_held, 1), event); }
cl_int clReleaseEvent(cl_event event) { FORWARD(clReleaseEvent, adds(&Spy::events_held, -1), event); }

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
    if (cleat::test::Spy* const spy = cleat::test::current;
        spy && spy->builds_to_refuse > 0 &&
        std::string_view{options ? options : ""}.find(spy->refused_option) != std::string_view::npos) {
        --spy->builds_to_refuse;
        return spy->refusal;
    }
    FORWARD(clBuildProgram, note_slow_call, program, count, devices, options, notify, data);
}
cl_int clFlush(cl_command_queue queue) { FORWARD(clFlush, unrecorded, queue); }
cl_int clFinish(cl_command_queue queue) { FORWARD(clFinish, note_slow_call, queue); }
cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
    FORWARD(clWaitForEvents, note_slow_call, count, events);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* host, cl_uint count, const cl_event* wait_for, cl_event* event) {
    FORWARD(clEnqueueReadBuffer, note_slow_call, queue, buffer, blocking, offset, size, host, count, wait_for, event);
}
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void* host, cl_uint count, const cl_event* wait_for, cl_event* event) {
    FORWARD(clEnqueueWriteBuffer, note_slow_call, queue, buffer, blocking, offset, size, host, count, wait_for, event);
}
void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint count, const cl_event* wait_for, cl_event* event, cl_int* status) {
    FORWARD(clEnqueueMapBuffer, note_slow_call, queue, buffer, blocking, flags, offset, size, count, wait_for, event,
            status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint count, const cl_event* wait_for,
                              cl_event* event) {
    if (cleat::test::Spy* const spy = cleat::test::current; spy && local)
        spy->largest_group = std::max(spy->largest_group, local[0]);
    FORWARD(clEnqueueNDRangeKernel, command(count, wait_for, event), queue, kernel, rank, offset, global, local, count,
            wait_for, event);
}
cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* wait_for, cl_event* event) {
    FORWARD(clEnqueueMarkerWithWaitList, command(count, wait_for, event), queue, count, wait_for, event);
}
cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* wait_for, cl_event* event) {
    FORWARD(clEnqueueBarrierWithWaitList, command(count, wait_for, event), queue, count, wait_for, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
