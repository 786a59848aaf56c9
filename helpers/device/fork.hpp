// A driver's threads do not survive a fork, so a child that uses the driver of its parent waits for ever.
#pragma once

#include <cleat/opencl.hpp>

#include <memory>
#include <utility>

namespace cleat::detail {

/// Whether another process was the first to ask. So ask only where the driver is used, or has been.
bool is_forked() noexcept;
void check_not_forked();

/// For a parent that used the driver by other means, such as another copy of the library. It enqueues a marker, but
/// only for the first context of a process that was forked.
void check_driver_survived(cl_context context, cl_device_id device);

/// State that holds OpenCL objects. A forked child abandons it: a lock may belong to a thread that is gone, and a
/// release may take something from the parent.
template <class State, class... Arguments>
std::shared_ptr<State> make_driver_state(Arguments&&... arguments) {
    check_not_forked();
    return {new State(std::forward<Arguments>(arguments)...), [](const State* state) {
                if (!is_forked())
                    delete state;
            }};
}

} // namespace cleat::detail
