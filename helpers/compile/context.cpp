#include "helpers/compile/context_state.hpp"

#include <cleat/tuning.hpp>

#include "helpers/device/fork.hpp"
#include "helpers/text.hpp"

#include <algorithm>

namespace cleat {
namespace detail {
namespace {

std::vector<cl_device_id> devices_of(const cl::Context& context) {
    std::vector<cl_device_id> devices;
    check(context.getInfo(CL_CONTEXT_DEVICES, &devices), "clGetContextInfo");
    return devices;
}

} // namespace

ContextState::ContextState(cl_context context_handle, cl_device_id device_handle, std::shared_ptr<ProgramStore> store)
    : context{retained<cl::Context>(context_handle)}, handle{retained<cl::Device>(device_handle)},
      device{Device::inspect(device_handle)}, compiler{context, handle, std::move(store)} {
    if (std::ranges::count(devices_of(context), device_handle) == 0)
        refuse("the device '{}' does not belong to the OpenCL context", device.name);
}

std::shared_ptr<const Kernel> ContextState::kernel(const Context& context, const ProgramSource& source,
                                                   std::string_view name) {
    ProgramCache& programs = of(context).programs;
    if (!compiles(context) && !programs.has(source))
        fail(ErrorCode::unsupported, "it needs a program from {} that is not compiled yet", source.file);
    return {context.state_, &programs.kernel(source, name)};
}

std::shared_ptr<const Kernel> ContextState::megakernel(const Context& context, std::span<const Kernel* const> parts,
                                                       std::size_t groups_per_unit) {
    return {context.state_, of(context).programs.megakernel(parts, groups_per_unit, compiles(context))};
}

} // namespace detail

Context::Context(cl_context context, cl_device_id device, std::shared_ptr<ProgramStore> store) {
    if (context == nullptr || device == nullptr)
        detail::refuse("a Context needs an OpenCL {}, got null", context == nullptr ? "context" : "device");
    state_ = detail::make_driver_state<detail::ContextState>(context, device, std::move(store));
    detail::check_driver_survived(context, device);
}

Context Context::with_variant(std::string name) const {
    Context forced = *this;
    forced.variant_ = std::move(name);
    return forced;
}

Context Context::with_tuning(Tuning tuning) const {
    Context tuned = *this;
    tuned.tuning_ = std::make_shared<const Tuning>(std::move(tuning));
    return tuned;
}

Context Context::without_compiling() const {
    Context settled = *this;
    settled.compiles_ = false;
    return settled;
}

cl_context Context::handle() const noexcept { return state_->context(); }

cl_device_id Context::device() const noexcept { return state_->handle(); }

bool Context::has(Capability capability) const noexcept { return state_->device.has(capability); }

std::size_t Context::program_count() const { return state_->programs.size(); }

} // namespace cleat
