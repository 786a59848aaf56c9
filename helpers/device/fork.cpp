#include "helpers/device/fork.hpp"

#include <cleat/host.hpp>

#include "helpers/device/opencl.hpp"
#include "helpers/text.hpp"

#include <chrono>
#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>

#include <unistd.h>

namespace cleat {
namespace detail {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void fail_forked() {
    fail(ErrorCode::unsupported,
         "OpenCL was in use before this process was forked, and a driver does not survive a fork. Fork before the "
         "first use, or start a new program, as multiprocessing's 'spawn' does");
}

/// The kernel's own record: PF_FORKNOEXEC, among the flags that are the seventh field after the program's name.
bool began_as_a_fork() {
    constexpr unsigned long forked_without_exec = 0x40;
    std::string line;
    std::getline(std::ifstream{"/proc/self/stat"}, line, '\0');
    std::istringstream fields{line.substr(line.rfind(')') + 1)};
    for (int field = 0; field < 6; ++field)
        fields >> line;
    unsigned long flags = 0;
    return fields >> flags && (flags & forked_without_exec) != 0;
}

std::chrono::nanoseconds time_on(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

std::chrono::nanoseconds time_of_other_threads() {
    return time_on(CLOCK_PROCESS_CPUTIME_ID) - time_on(CLOCK_THREAD_CPUTIME_ID);
}

/// A live driver may be busy with the host's work, so time counts for less while other threads run.
bool finishes(const cl::Event& marker) {
    constexpr auto step = 2ms;
    constexpr int idle_weight = 15;
    for (std::chrono::milliseconds patience = 30s; patience > 0ms;) {
        if (query<CL_EVENT_COMMAND_EXECUTION_STATUS>(marker) <= CL_COMPLETE)
            return true;
        const auto before = time_of_other_threads();
        std::this_thread::sleep_for(step);
        patience -= time_of_other_threads() - before > 200us ? step : idle_weight * step;
    }
    return false;
}

void probe(cl_context context, cl_device_id device) {
    cl_int status = CL_SUCCESS;
    cl::CommandQueue queue{clCreateCommandQueue(context, device, 0, &status)};
    check(status, "clCreateCommandQueue after a fork");
    cl::Event marker;
    check(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &marker()), "clEnqueueMarker after a fork");
    check(clFlush(queue()), "clFlush after a fork");
    if (finishes(marker))
        return;
    queue() = nullptr; // To release it would wait for the marker.
    fail_forked();
}

} // namespace

bool is_forked() noexcept {
    static const pid_t first = getpid();
    return getpid() != first;
}

void check_not_forked() {
    if (is_forked())
        fail_forked();
}

void check_driver_survived(cl_context context, cl_device_id device) {
    [[maybe_unused]] static const bool survived = [&] { // If this throws, the next call tries again.
        if (began_as_a_fork())
            probe(context, device);
        return true;
    }();
}

} // namespace detail

bool is_inherited(const Context& /*context*/) noexcept { return detail::is_forked(); }

void check_not_inherited(const Context& /*context*/) { detail::check_not_forked(); }

} // namespace cleat
