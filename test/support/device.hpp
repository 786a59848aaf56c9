#pragma once

#include "common/device.hpp"

#include <cleat/operator.hpp>

namespace cleat::test {

/// The device that `CLEAT_DEVICE` picks. All tests share its context, and so its compiled programs. `main` owns it,
/// because Oclgrind corrupts its heap when OpenCL is called from a static's destructor.
struct SharedDevice {
    SharedDevice();

    tools::Runtime runtime{tools::select_device()};
    cl::CommandQueue queue = runtime.make_queue();
};

[[nodiscard]] const tools::Runtime& runtime();
/// An in-order queue for the main thread.
[[nodiscard]] const cl::CommandQueue& queue();
/// Of the same OpenCL context, with no programs yet.
[[nodiscard]] Context fresh_context(std::shared_ptr<ProgramStore> store = nullptr);

/// The operator that a line of case.hpp describes, such as `softmax src=f32[2,3] axis=0`.
[[nodiscard]] Operator configured(std::string_view line, const Context& context = runtime().context);

/// Holds back the commands that wait for it. It opens when destroyed, so that a failed test cannot hang.
class Gate {
public:
    Gate() = default;
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { open(); }

    void open() noexcept;
    [[nodiscard]] std::span<const cl_event> events() const { return {&event_(), 1}; }

private:
    cl::UserEvent event_{runtime().opencl};
    bool is_open_ = false;
};

} // namespace cleat::test
