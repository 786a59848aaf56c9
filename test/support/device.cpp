#include "support/device.hpp"

#include "support/case.hpp"

#include <utility>

namespace cleat::test {

const tools::Runtime& runtime() {
    static const tools::Runtime shared{tools::select_device()};
    return shared;
}

const cl::CommandQueue& queue() {
    static const cl::CommandQueue shared = runtime().make_queue();
    return shared;
}

Operator configured(std::string_view line, const Context& context) {
    return parse_case(line).completed().configure(context);
}

void Gate::open() noexcept {
    if (!std::exchange(is_open_, true))
        clSetUserEventStatus(event_(), CL_COMPLETE);
}

} // namespace cleat::test
