#include "support/device.hpp"

#include "support/case.hpp"
#include "support/context.hpp"

#include <utility>

namespace cleat::test {
namespace {

const SharedDevice* shared = nullptr;

} // namespace

SharedDevice::SharedDevice() { shared = this; }

const tools::Runtime& runtime() { return shared->runtime; }
const Context& shared_context() { return runtime().context; }

const cl::CommandQueue& queue() { return shared->queue; }

Context fresh_context(std::shared_ptr<ProgramStore> store) {
    return {runtime().opencl(), runtime().device(), std::move(store)};
}

Operator configured(std::string_view line, const Context& context) {
    return parse_case(line).completed().configure(context);
}

void Gate::open() noexcept {
    if (!std::exchange(is_open_, true))
        clSetUserEventStatus(event_(), CL_COMPLETE);
}

} // namespace cleat::test
