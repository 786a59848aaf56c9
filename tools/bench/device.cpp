#include "device.hpp"

#include <algorithm>

namespace cleat::bench {
namespace {

// A CPU shares its cores with the rest of the system, so it needs longer samples, and more.
constexpr Timing cpu_timing{.sample_us = 50'000, .samples = 11};
constexpr Timing gpu_timing{.sample_us = 8'000, .samples = 7};

} // namespace

Device::Device(const cl::Device& chosen)
    : Runtime{chosen}, queue{make_queue()}, is_cpu{tools::kind_of(chosen) == "CPU"},
      cores{chosen.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()}, timing{is_cpu ? cpu_timing : gpu_timing} {}

std::size_t Device::number() const {
    const std::vector<cl::Device> devices = tools::all_devices();
    return static_cast<std::size_t>(std::ranges::find(devices, device) - devices.begin());
}

cl::Buffer Device::poisoned(std::size_t bytes) const {
    const std::size_t whole_words = (bytes / sizeof(cl_uint) + 1) * sizeof(cl_uint);
    cl::Buffer buffer = allocate(whole_words);
    queue.enqueueFillBuffer(buffer, ~cl_uint{}, 0, whole_words);
    return buffer;
}

cl::Buffer Device::write(const HostTensor& tensor) const {
    cl::Buffer buffer = allocate(tensor.bytes().size());
    queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, tensor.bytes().size(), tensor.bytes().data());
    return buffer;
}

HostTensor Device::read(const cl::Buffer& buffer, const TensorInfo& info) const {
    return {info, tools::download(queue, buffer, info.bytes())};
}

double Device::time(const std::function<void()>& enqueue) const {
    return timing.measure(enqueue, [this] { queue.finish(); });
}

} // namespace cleat::bench
