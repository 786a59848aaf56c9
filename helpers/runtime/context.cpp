#include "helpers/runtime/context_state.hpp"

#include <cleat/tuning.hpp>

#include "helpers/runtime/fork.hpp"
#include "helpers/text.hpp"

#include <algorithm>
#include <charconv>

namespace cleat {
namespace detail {
namespace {

/// Of the driver; 0 if it does not start with a number.
int major_version(const cl::Device& device) {
    const std::string version = query<CL_DRIVER_VERSION>(device);
    int major = 0;
    std::from_chars(version.data(), version.data() + version.size(), major);
    return major;
}

Device inspect(const cl::Device& device) {
    const std::string platform = query<CL_PLATFORM_NAME>(cl::Platform{query<CL_DEVICE_PLATFORM>(device)});
    const bool is_mesa = platform == "rusticl";
    const cl_device_type type = query<CL_DEVICE_TYPE>(device);
    const bool runs_on_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    // Other drivers for these cards have NVIDIA's vendor id, but not its compiler.
    const bool has_ptx = query<CL_DEVICE_EXTENSIONS>(device).find("cl_nv_compiler_options") != std::string::npos;
    const unsigned generation = has_ptx ? query<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) : 0;
    return {
        .name = query<CL_DEVICE_NAME>(device),
        // A simulator may claim every type at once.
        .is_cpu = runs_on_cpu && (type & CL_DEVICE_TYPE_GPU) == 0,
        .runs_on_cpu = runs_on_cpu,
        .generation = generation,
        // NVIDIA documents it from Volta on. On a CPU, the operating system schedules the groups' threads.
        .has_forward_progress = generation >= 7 || runs_on_cpu,
        .groups_along_z = runs_on_cpu && platform == "Portable Computing Language" && major_version(device) < 6,
        .avoids_forced_inlining = is_mesa,
        .cuts_loops_short = runs_on_cpu && is_mesa && major_version(device) < 25,
        .compute_units = query<CL_DEVICE_MAX_COMPUTE_UNITS>(device),
        .native_float_lanes = query<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(device),
        .max_group_size = query<CL_DEVICE_MAX_WORK_GROUP_SIZE>(device),
        .local_memory = query<CL_DEVICE_LOCAL_MEM_SIZE>(device),
        .max_allocation = query<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device),
    };
}

std::vector<cl_device_id> devices_of(const cl::Context& context) {
    std::vector<cl_device_id> devices;
    check(context.getInfo(CL_CONTEXT_DEVICES, &devices), "clGetContextInfo");
    return devices;
}

} // namespace

ContextState::ContextState(cl_context context_handle, cl_device_id device_handle, std::shared_ptr<ProgramStore> store)
    : context{retained<cl::Context>(context_handle)}, handle{retained<cl::Device>(device_handle)},
      device{inspect(handle)}, programs{Compiler{context, handle, std::move(store)}} {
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

std::size_t Context::program_count() const { return state_->programs.size(); }

} // namespace cleat
