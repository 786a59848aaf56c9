#include "peers/peer.hpp"

#include "rotation.hpp"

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

struct Buffers {
    cl::Buffer src, dst;
};

double fastest_copy(const Device& device, cl::Kernel kernel, const Problem& problem) {
    const std::size_t count = std::max<std::size_t>(problem.bytes() / 2 / vector_bytes, 1);
    const std::size_t bytes = count * vector_bytes, tail = std::min<std::size_t>(bytes, 1 << 16);
    const HostTensor data = HostTensor::random({{static_cast<std::int64_t>(count), 4}, DataType::f32}, 0);

    const auto checked_time = [&](const std::function<void(const Buffers&)>& copy) {
        Rotation<Buffers> sets{problem.sets, [&] { return Buffers{device.write(data), device.poisoned(bytes)}; }};
        const double us = device.time([&] { copy(sets.next()); });
        for (const auto& [src, dst] : sets.used())
            if (!std::ranges::equal(tools::download(device.queue, dst, tail, bytes - tail), data.bytes().last(tail)))
                throw std::runtime_error{"the copy differs from its source"};
        return us;
    };
    const std::size_t group = std::min<std::size_t>(256, device.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
    kernel.setArg(2, static_cast<cl_uint>(count));
    const double by_kernel = checked_time([&](const Buffers& set) {
        kernel.setArg(0, set.src);
        kernel.setArg(1, set.dst);
        device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, (count + group - 1) / group * group, group);
    });
    const double by_driver =
        checked_time([&](const Buffers& set) { device.queue.enqueueCopyBuffer(set.src, set.dst, 0, 0, bytes); });
    return std::min(by_kernel, by_driver);
}

} // namespace

Peer copy_peer(const Device& device) {
    const cl::Kernel kernel{cl::Program{device.opencl, source, true}, "copy"};
    return {"the faster of a kernel and clEnqueueCopyBuffer",
            [&device, kernel](const Workload&, const Problem& problem) -> std::optional<Measurement> {
                if (problem.rate() != Rate::bytes)
                    return std::nullopt;
                return Measurement{fastest_copy(device, kernel, problem)};
            }};
}

} // namespace cleat::bench
