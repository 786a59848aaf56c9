#include "command/check/peaks.hpp"

#include "common/timing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cleat::tools {
namespace {

// The chains are independent, to hide the latency of a multiply-add, and stored, so that none is optimized away.
constexpr const char* probe_source = R"(
#pragma OPENCL FP_CONTRACT ON

kernel void copy(global const VECTOR* src, global VECTOR* dst) { dst[get_global_id(0)] = src[get_global_id(0)]; }

kernel void multiply_add(global const VECTOR* src, global VECTOR* dst, float factor, float addend) {
    VECTOR chains[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; ++i)
        chains[i] = src[get_global_id(0)] + (float)i;
#pragma unroll 4
    for (int step = 0; step < STEPS; ++step) {
#pragma unroll
        for (int i = 0; i < CHAINS; ++i)
            chains[i] = chains[i] * factor + addend;
    }
#pragma unroll
    for (int i = 1; i < CHAINS; ++i)
        chains[0] += chains[i];
    dst[get_global_id(0)] = chains[0];
}
)";

constexpr std::size_t probe_chains = 12, probe_steps = 512;
/// Of each buffer: past most caches.
constexpr std::size_t probe_bytes = std::size_t{64} << 20;

/// The best of several samples, since whatever else the device does can only add to one.
double time_probe(const cl::CommandQueue& queue, const cl::Kernel& kernel, std::size_t items) {
    constexpr Timing probing{.sample_us = 10'000, .samples = 7};
    const Sampler sampler{probing, [&] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, {items}); },
                          [&] { queue.finish(); }};
    double best = sampler.rough();
    for (int i = 0; i < probing.samples; ++i)
        best = std::min(best, sampler.sample());
    return best;
}

} // namespace

Peaks measure_peaks(const Runtime& runtime) {
    const cl::CommandQueue queue = runtime.make_queue();
    const cl::Buffer src = runtime.allocate(probe_bytes), dst = runtime.allocate(probe_bytes);
    queue.enqueueFillBuffer(src, 1.0F, 0, probe_bytes);

    Peaks peaks;
    for (const std::size_t lanes : {4, 8, 16}) { // The best is the widest whose chains fit in registers.
        const cl::Program program{runtime.opencl, probe_source};
        program.build(fmt::format("-DVECTOR=float{} -DCHAINS={} -DSTEPS={}", lanes, probe_chains, probe_steps).c_str());
        cl::Kernel copy{program, "copy"}, multiply_add{program, "multiply_add"};
        for (cl::Kernel* kernel : {&copy, &multiply_add}) {
            kernel->setArg(0, src);
            kernel->setArg(1, dst);
        }
        multiply_add.setArg(2, 0.5F);
        multiply_add.setArg(3, 1.0F);

        const std::size_t vectors = probe_bytes / sizeof(float) / lanes;
        peaks.bytes_per_us = std::max(peaks.bytes_per_us, 2 * probe_bytes / time_probe(queue, copy, vectors));
        // A launch grows until it fills the device, but stays far from a watchdog's limit.
        double us = 0;
        for (std::size_t items = vectors / 64; items <= vectors && us < 10'000; items *= 4) {
            us = time_probe(queue, multiply_add, items);
            const auto flops = static_cast<double>(2 * items * lanes * probe_chains * probe_steps);
            peaks.flops_per_us = std::max(peaks.flops_per_us, flops / us);
        }
    }
    return peaks;
}

} // namespace cleat::tools
