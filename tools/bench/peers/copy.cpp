#include "peers/peer.hpp"

#include <algorithm>

namespace cleat::bench {
namespace {

constexpr const char* source = R"(
kernel void copy(global const uint4* restrict src, global uint4* restrict dst, uint count) {
    const uint i = get_global_id(0);
    if (i < count)
        dst[i] = src[i];
})";
constexpr std::size_t vector_bytes = sizeof(cl_uint4);

double fastest_copy(const Device& device, cl::Kernel kernel, std::size_t bytes_moved) {
    const std::size_t count = std::max<std::size_t>(bytes_moved / 2 / vector_bytes, 1), bytes = count * vector_bytes;
    const HostTensor data = HostTensor::random({{static_cast<std::int64_t>(count), 4}, DataType::f32}, 0);
    const cl::Buffer src = device.write(data);

    const auto checked_time = [&](const std::function<void(const cl::Buffer&)>& copy_to) {
        const cl::Buffer dst = device.poisoned(bytes);
        const double us = device.time([&] { copy_to(dst); });
        const std::size_t tail = std::min<std::size_t>(bytes, 1 << 16);
        if (!std::ranges::equal(tools::download(device.queue, dst, tail, bytes - tail), data.bytes().last(tail)))
            throw std::runtime_error{"the copy differs from its source"};
        return us;
    };
    const std::size_t group = std::min<std::size_t>(256, device.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
    kernel.setArg(0, src);
    kernel.setArg(2, static_cast<cl_uint>(count));
    const double by_kernel = checked_time([&](const cl::Buffer& dst) {
        kernel.setArg(1, dst);
        device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, (count + group - 1) / group * group, group);
    });
    const double by_driver =
        checked_time([&](const cl::Buffer& dst) { device.queue.enqueueCopyBuffer(src, dst, 0, 0, bytes); });
    return std::min(by_kernel, by_driver);
}

} // namespace

Peer copy_peer(const Device& device) {
    const cl::Kernel kernel{cl::Program{device.opencl, source, true}, "copy"};
    return {"the faster of a kernel and clEnqueueCopyBuffer",
            [&device, kernel](const Workload&, const Problem& problem) -> std::optional<Measurement> {
                if (problem.rate() != Rate::bytes)
                    return std::nullopt;
                return Measurement{fastest_copy(device, kernel, problem.bytes())};
            }};
}

} // namespace cleat::bench
