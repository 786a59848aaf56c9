#include "onnxruntime/runtime/profile.hpp"

#include "onnxruntime/text.hpp"

namespace cleat::onnx {

std::string Profile::table(const Operator& op) const {
    std::vector<LaunchInfo> launches = op.launches();
    std::erase_if(launches, [](const LaunchInfo& launch) { return launch.in_prepare; });
    std::vector<double> times(launches.size());
    double total = 0;
    for (const auto& [launch, event] : events_) {
        const cl_ulong ns =
            event.getProfilingInfo<CL_PROFILING_COMMAND_END>() - event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
        times[launch] += static_cast<double>(ns) / 1000;
        total += static_cast<double>(ns) / 1000;
    }
    std::string table = text("ran {}: {:.1f} us in {} launches", op.name(), total, events_.size());
    for (std::size_t i = 0; i < launches.size(); ++i)
        table += text("\n{:>10.1f} us  {:<18} {:>7} x {:<3}  {}", times[i], launches[i].kernel, launches[i].groups,
                      launches[i].group_size, launches[i].label);
    return table;
}

} // namespace cleat::onnx
