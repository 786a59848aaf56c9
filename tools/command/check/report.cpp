#include "command/check/report.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace cleat::tools {
namespace {

std::string describe_speed(const Verdict& verdict, const Peaks& peaks) {
    const double flops = verdict.flops / verdict.microseconds, bytes = verdict.bytes / verdict.microseconds;
    const std::string time = fmt::format("{:.3f} ms", verdict.microseconds / 1e3);
    if (peaks.bytes_per_us == 0)
        return time;
    // The peak that would take longer is the one that bounds it.
    return flops / peaks.flops_per_us > bytes / peaks.bytes_per_us
               ? fmt::format("{}, {:.1f} GFLOP/s, {:.0f}% of the peak of f32 multiply-adds", time, flops / 1e3,
                             100 * flops / peaks.flops_per_us)
               : fmt::format("{}, {:.1f} GB/s, {:.0f}% of the peak of a copy", time, bytes / 1e3,
                             100 * bytes / peaks.bytes_per_us);
}

} // namespace

std::string describe_device(const Runtime& runtime) {
    const cl::Device& device = runtime.device;
    const cl::Platform platform{device.getInfo<CL_DEVICE_PLATFORM>()};
    std::istringstream listed{device.getInfo<CL_DEVICE_EXTENSIONS>()};
    const std::vector<std::string> extensions{std::istream_iterator<std::string>{listed}, {}};
    const auto has = [&](Capability capability) { return runtime.context.has(capability) ? "yes" : "no"; };

    std::string text;
    const auto row = [&](std::string_view title, const std::string& value) {
        text += fmt::format("{:<14}{}\n", title, value);
    };
    row("Platform:",
        fmt::format("{}; {}", platform.getInfo<CL_PLATFORM_NAME>(), platform.getInfo<CL_PLATFORM_VERSION>()));
    row("Device:", fmt::format("{}; {}; {}", name_of(device), kind_of(device), device.getInfo<CL_DEVICE_VENDOR>()));
    row("Driver:", fmt::format("{}; {}; {}", device.getInfo<CL_DRIVER_VERSION>(), device.getInfo<CL_DEVICE_VERSION>(),
                               device.getInfo<CL_DEVICE_OPENCL_C_VERSION>()));
    row("Extensions:", fmt::format("{}", fmt::join(extensions, " ")));
    row("Compute:",
        fmt::format("{} units at {} MHz; work-groups of up to {}, within {}",
                    device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(),
                    device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                    fmt::join(device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>(), " x ")));
    row("Memory:",
        fmt::format("{} MiB; buffers of up to {} MiB, aligned to {} bytes; {} KiB of cache; {}-bit addresses",
                    device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() >> 20,
                    device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() >> 20,
                    device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8,
                    device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>() >> 10, device.getInfo<CL_DEVICE_ADDRESS_BITS>()));
    row("Kernels:",
        fmt::format("{} KiB of {} local memory; {} bytes of arguments; f32 {} subnormals",
                    device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() >> 10,
                    device.getInfo<CL_DEVICE_LOCAL_MEM_TYPE>() == CL_LOCAL ? "dedicated" : "emulated",
                    device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(),
                    (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0 ? "keeps" : "may flush"));
    row("Capabilities:",
        fmt::format("long_loops {}; forward_progress {}; mma {}; wgmma {}", has(Capability::long_loops),
                    has(Capability::forward_progress), has(Capability::mma), has(Capability::wgmma)));
    return text;
}

std::string describe_peaks(const Peaks& peaks) {
    return fmt::format("{:.1f} GB/s in a copy; {:.1f} GFLOP/s of f32 multiply-adds", peaks.bytes_per_us / 1e3,
                       peaks.flops_per_us / 1e3);
}

std::string describe_verdict(const Verdict& verdict, const Peaks& peaks) {
    constexpr std::array kinds{"right", "not checked", "WRONG", "DISPUTED"};
    std::string text;
    std::vector<std::string_view> taken;
    for (const Choice& choice : verdict.choices)
        if (choice.is_taken())
            taken.push_back(choice.variant->name);
        else if (choice.outcome == Choice::Outcome::refused)
            text += fmt::format("  {}: refused by the driver: {}\n", choice.variant->name, choice.reason);
    text += fmt::format("  {}{}{}: {}\n", fmt::join(taken, " + "), taken.empty() ? "" : ": ",
                        kinds.at(static_cast<std::size_t>(verdict.kind)), verdict.reason);
    return verdict.microseconds > 0 ? text + fmt::format("  {}\n", describe_speed(verdict, peaks)) : text;
}

} // namespace cleat::tools
