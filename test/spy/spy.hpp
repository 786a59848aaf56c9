// The test program defines OpenCL's entry points itself and forwards them, so it sees each call the library makes.
#pragma once

#include <cleat/opencl.hpp>

#include <cstddef>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::test {

/// Records this thread's calls for as long as it lives.
struct Spy {
    struct Command {
        std::vector<cl_event> wait_for;
        cl_event event = nullptr;
    };

    Spy();
    Spy(const Spy&) = delete;
    Spy& operator=(const Spy&) = delete;
    ~Spy();

    /// Whether a chain of events leads from every command to `last`.
    [[nodiscard]] bool all_lead_to(cl_event last) const;
    /// Whether a chain of events leads from `first` to every command.
    [[nodiscard]] bool all_follow(cl_event first) const;

    /// The calls that allocate, compile, wait, or move data to or from the host.
    std::vector<std::string_view> slow_calls;
    /// What was enqueued for the device alone.
    std::vector<Command> commands;
    /// References gained less references released.
    int events_held = 0;
    int buffers_held = 0;
    /// So many of the next programs fail to build, as if the compiler had refused them.
    int builds_to_refuse = 0;
    /// Only those count whose options have this.
    std::string_view refused_option;
    /// What they fail with. A context remembers this status, and no other.
    cl_int refusal = CL_BUILD_PROGRAM_FAILURE;
    /// No kernel reports that it may have larger work-groups.
    std::size_t kernel_group_limit = std::numeric_limits<std::size_t>::max();
    /// The largest work-group that was launched.
    std::size_t largest_group = 0;
    /// Whole numbers that replace the device's own answers.
    std::map<cl_device_info, cl_ulong> device_says;
    /// And texts.
    std::map<cl_device_info, std::string> device_writes;
    /// Arguments of the size of a buffer that were 0, by their positions.
    std::vector<cl_uint> zero_arguments;
};

} // namespace cleat::test
