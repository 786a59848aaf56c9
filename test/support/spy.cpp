#include "support/spy.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace cleat::test {
namespace {

thread_local Spy* current = nullptr;

/// Calls the real `Function`, unwatched because a driver may call its own entry points, then lets `record` take notes.
template <auto Function, class Record, class... Arguments>
auto forward(const char* name, Record record, Arguments... arguments) {
    static const auto real = reinterpret_cast<decltype(Function)>(dlsym(RTLD_NEXT, name));
    Spy* const spy = std::exchange(current, nullptr);
    const auto result = real(arguments...);
    current = spy;
    if (spy)
        record(*spy, name);
    return result;
}

void slow(Spy& spy, const char* name) { spy.slow_calls.emplace_back(name); }

void allocation(Spy& spy, const char* name) {
    slow(spy, name);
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

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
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
    if (cleat::test::Spy* const spy = cleat::test::current; spy && spy->builds_to_refuse > 0) {
        --spy->builds_to_refuse;
        return CL_BUILD_PROGRAM_FAILURE;
    }
    FORWARD(clBuildProgram, slow, program, count, devices, options, notify, data);
}
cl_int clFinish(cl_command_queue queue) { FORWARD(clFinish, slow, queue); }
cl_int clWaitForEvents(cl_uint count, const cl_event* events) { FORWARD(clWaitForEvents, slow, count, events); }

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* host, cl_uint count, const cl_event* wait_for, cl_event* event) {
    FORWARD(clEnqueueReadBuffer, slow, queue, buffer, blocking, offset, size, host, count, wait_for, event);
}
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void* host, cl_uint count, const cl_event* wait_for, cl_event* event) {
    FORWARD(clEnqueueWriteBuffer, slow, queue, buffer, blocking, offset, size, host, count, wait_for, event);
}
void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint count, const cl_event* wait_for, cl_event* event, cl_int* status) {
    FORWARD(clEnqueueMapBuffer, slow, queue, buffer, blocking, flags, offset, size, count, wait_for, event, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint count, const cl_event* wait_for,
                              cl_event* event) {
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
